package connect

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"agent/internal/config"
)

// googleCredentials holds the application default credentials once they have produced a token. They cache
// and renew that token themselves.
var googleCredentials atomic.Pointer[auth.Credentials]

// authorizeAtVertex adds a key or an access token to r, and inserts the project and the region before
// /publishers in its path. The path is completed here because the project may come from the credentials.
func authorizeAtVertex(r *http.Request, e config.Endpoint) error {
	project := e.Project
	switch {
	case e.Headers["Authorization"] != "":
	case strings.HasPrefix(e.Key, "ya29."): // This is what `gcloud auth print-access-token` prints.
		setKey(r, "Authorization", e.Key)
	case e.Key != "" && e.API == config.GeminiAPI: // Vertex takes API keys for Google's own models only.
		setKey(r, "X-Goog-Api-Key", e.Key)
		if project == "" {
			return nil // An API key implies its project.
		}
	default:
		found, token, err := googleToken(r.Context())
		if err != nil {
			return &SignInError{"Google Cloud", "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS", err}
		}
		setKey(r, "Authorization", token.Value)
		// Both lookups return "" if the credentials name no such project.
		quotaProject, _ := found.QuotaProjectID(r.Context())
		if quotaProject != "" {
			setKey(r, "X-Goog-User-Project", quotaProject)
		}
		if project == "" {
			project, _ = found.ProjectID(r.Context())
		}
		project = cmp.Or(project, quotaProject)
	}
	root, model, found := strings.Cut(r.URL.EscapedPath(), "/publishers/")
	if !found || strings.Contains(root, "/projects/") {
		return nil
	}
	if project == "" {
		return &SignInError{"Google Cloud", "set GOOGLE_CLOUD_PROJECT", errors.New("no project is set")}
	}
	r.URL.RawPath = root + "/projects/" + url.PathEscape(project) + "/locations/" + e.Region + "/publishers/" + model
	var err error
	r.URL.Path, err = url.PathUnescape(r.URL.RawPath)
	return err
}

// googleToken returns the credentials and an access token. After a failure it detects the credentials
// again, since the user may have signed in meanwhile.
func googleToken(ctx context.Context) (found *auth.Credentials, token *auth.Token, err error) {
	found = googleCredentials.Load()
	if found == nil {
		found, err = credentials.DetectDefault(&credentials.DetectOptions{
			Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}, DisableAsyncRefresh: true,
		})
		if err != nil {
			return nil, nil, err
		}
	}
	token, err = found.Token(ctx)
	if err != nil {
		googleCredentials.Store(nil)
		return nil, nil, err
	}
	googleCredentials.Store(found)
	return found, token, nil
}
