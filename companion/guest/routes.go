package guest

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"agent/internal/httpapi"
)

const (
	basePath = "/api/channels/web"
	chatPath = basePath + "/chat/"
	// callbackPath is followed only by a ticket, since a visitor must not learn the ID of the session that asks.
	callbackPath = basePath + "/callback/"
	// bodyTimeout is how long a request's body may take to arrive.
	bodyTimeout = 30 * time.Second
	// hostTimeout bounds a call to the host, which may have to ask another process.
	hostTimeout = 15 * time.Second
)

// Path returns the path of a route's chat page.
func Path(route string) string { return chatPath + url.PathEscape(route) }

// server answers the visitors' HTTP requests.
type server struct {
	*guestStore
	http *httpapi.Server

	requests, streams, turns *limiter
	guesses                  *guessLimiter
}

func newServer(g *guestStore) *server {
	settings := g.options.Settings
	return &server{
		guestStore: g, http: httpapi.NewServer(),
		requests: &limiter{perMinute: settings.RequestsPerMinute, what: "requests"},
		// After a restart every stream comes back at once, perhaps through one address.
		streams: &limiter{perMinute: settings.RequestsPerMinute, extraBurst: settings.MaxStreamsTotal, what: "requests"},
		turns:   &limiter{perMinute: settings.TurnsPerMinute, what: "messages"},
		guesses: &guessLimiter{allowed: settings.EntryAttempts, window: settings.EntryWindow},
	}
}

func (s *server) close() error {
	err := s.http.Close()
	s.questions.stop()
	return errors.Join(err, s.file.Close())
}

// endpoint is one HTTP route. Its serve function fails by returning an error before it has written anything.
type endpoint struct {
	serve func(http.ResponseWriter, *http.Request) error
	// method is the only HTTP method allowed, or empty for any. GET includes HEAD. A POST's origin is checked.
	method string
	limit  *limiter
	// isPage makes every refusal HTML. Otherwise only a browser that navigates gets HTML.
	isPage bool
}

func (s *server) routes() http.Handler {
	const get, post = http.MethodGet, http.MethodPost
	mux := http.NewServeMux()
	for pattern, endpoint := range map[string]endpoint{
		chatPath + "{identity}":             {s.chat, get, s.requests, true},
		chatPath + "{identity}/{$}":         {s.chat, get, s.requests, true},
		chatPath:                            {serve: notFound, isPage: true},
		assetsPath + "{file}":               {serveAsset, get, nil, false}, // not rate-limited, since a page loads many
		basePath + "/stream":                {s.stream, get, s.streams, false},
		basePath + "/messages":              {s.message, post, s.requests, false},
		basePath + "/questions/{id}/answer": {s.answer, post, s.requests, false},
		basePath + "/session/rotate":        {s.rotate, post, s.requests, false},
		// A callback comes from another site by design, and its ticket guards it.
		callbackPath + "{ticket}": {s.callback, "", s.requests, false},
		"/":                       {serve: notFound},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := s.handle(endpoint, w, r); err != nil {
				s.fail(w, err, endpoint.isPage || httpapi.FromPerson(r))
			}
		})
	}
	return mux
}

// handle sets the security headers, checks the method, the origin and the rate limit, and calls the endpoint.
func (s *server) handle(endpoint endpoint, w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Security-Policy", inertPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // HTTP/1 always supports deadlines
	}
	head := r.Method == http.MethodHead && endpoint.method == http.MethodGet
	if endpoint.method != "" && r.Method != endpoint.method && !head {
		w.Header().Set("Allow", endpoint.method)
		return refuse(http.StatusMethodNotAllowed, "this route takes only %s", endpoint.method)
	}
	if endpoint.method == http.MethodPost && !sameOrigin(r) {
		return errOrigin
	}
	if endpoint.limit != nil {
		if _, err := endpoint.limit.take(s.client(r), s.now()); err != nil {
			return err
		}
	}
	return endpoint.serve(w, r)
}

func notFound(http.ResponseWriter, *http.Request) error {
	return refuse(http.StatusNotFound, "there is nothing here")
}

// detachedContext is not cancelled when the browser disconnects, so that input which the host accepts still
// gets its frame in the transcript.
func detachedContext(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(r.Context()), hostTimeout)
}
