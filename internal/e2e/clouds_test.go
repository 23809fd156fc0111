//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	model "agent/internal/model/modeltest"
)

// cloudWorld keeps the clouds' libraries from looking for a metadata server.
func cloudWorld(t *testing.T, script model.Script) *world {
	w := newWorld(t, script)
	w.Write("notes.txt", []byte("pelican\n"))
	w.Setenv("AWS_EC2_METADATA_DISABLED=true", "GOOGLE_APPLICATION_CREDENTIALS="+filepath.Join(w.home, "google.json"))
	return w
}

func TestAzureOpenAIIsReached(t *testing.T) {
	t.Parallel()
	const key, token = "AZURE_OPENAI_API_KEY=secret-key", "AZURE_OPENAI_AD_TOKEN=secret-token"
	for name, c := range map[string]struct {
		model, variable, path string
		api                   model.API
	}{
		"by its bare address":    {"azure/gpt-5.5", key, "/", model.Responses},
		"with a token":           {"azure/gpt-5.5", token, "/openai/v1/", model.Responses},
		"with a dated version":   {"azure/mine", key, "?api-version=2025-04-01-preview", model.Responses},
		"by a deployment's URL":  {"azure/mine", key, "/openai/deployments/mine/chat/completions?api-version=2024-10-21", model.Chat},
		"as a compatible server": {"compat/mine", "AGENT_API_KEY=secret-key", "/openai/deployments/mine?api-version=2024-10-21", model.Chat},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := cloudWorld(t, readsAndAnswers())
			url := w.model.AzureFront(t, "secret-key", "secret-token") + c.path
			w.Setenv(c.variable, "AZURE_OPENAI_ENDPOINT="+url, "AGENT_BASE_URL="+url)
			w.Run("send", "-m", c.model, "look").Prints("A pelican.")
			equal(t, "the API", w.LastRequest().API, c.api)
		})
	}
}

func TestBedrockIsReached(t *testing.T) {
	t.Parallel()
	const claude = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
	signing := []string{"AWS_ACCESS_KEY_ID=DUMMY", "AWS_SECRET_ACCESS_KEY=secret-of-aws", "AWS_SESSION_TOKEN=dummy"}
	for name, c := range map[string]struct {
		id  string
		env []string
	}{
		"with a key":       {claude, []string{"AWS_BEARER_TOKEN_BEDROCK=secret-of-aws"}},
		"with a signature": {claude, signing},
		"with a profile":   {claude, []string{"AWS_PROFILE=work"}},
		"by an ARN":        {"arn:aws:bedrock:eu-west-1:1:application-inference-profile/abc", signing},
		"for other makers": {"openai.gpt-oss-120b-1:0", signing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := cloudWorld(t, readsAndAnswers())
			profiles := filepath.Join(w.home, "aws")
			check(t, os.WriteFile(profiles, []byte("[work]\naws_access_key_id = DUMMY\naws_secret_access_key = secret-of-aws\n"), 0o600))
			w.Setenv(append(c.env, "AWS_SHARED_CREDENTIALS_FILE="+profiles, "ANTHROPIC_API_KEY=secret-of-anthropic", "AWS_REGION=eu-west-1",
				"ANTHROPIC_BEDROCK_BASE_URL="+w.model.BedrockFront(t, "eu-west-1", "secret-of-aws")+"?team=a")...)
			w.Configure("[providers.bedrock]\nheaders = { X-Team = 'search' }")
			w.Run("send", "-m", "bedrock/"+c.id, "look").Prints("A pelican.")
			equal(t, "the model", w.LastRequest().Model, c.id)
		})
	}
}

func TestVertexIsReachedWithApplicationDefaultCredentials(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"gemini-3.8-flash", "claude-haiku-4-5@20251001"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			w := cloudWorld(t, readsAndAnswers())
			var issued atomic.Int32
			tokens := model.Front(t, func(out http.ResponseWriter, _ *http.Request) {
				issued.Add(1)
				fmt.Fprint(out, `{"access_token": "secret-token", "token_type": "Bearer", "expires_in": 3600}`)
			})
			user := fmt.Sprintf(`{"type": "external_account_authorized_user", "token_url": %q, "client_id": "dummy", "client_secret": "dummy",
				"refresh_token": "dummy", "quota_project_id": "lab"}`, tokens)
			check(t, os.WriteFile(filepath.Join(w.home, "google.json"), []byte(user), 0o600))
			w.Configure(fmt.Sprintf("[providers.work]\ncloud = 'vertex'\nregion = 'europe-west4'\nbase_url = %q",
				w.model.VertexFront(t, "/projects/lab/locations/europe-west4", "Authorization", "Bearer secret-token")))
			w.Run("send", "-m", "work/"+id, "look").Prints("A pelican.")
			equal(t, "the model", w.LastRequest().Model, id)
			equal(t, "the project that pays", w.LastRequest().Header.Get("X-Goog-User-Project"), "lab")
			equal(t, "the number of tokens", issued.Load(), 1)
		})
	}
}

func TestVertexIsReachedWithAKey(t *testing.T) {
	t.Parallel()
	w := cloudWorld(t, readsAndAnswers())
	w.Setenv("GOOGLE_CLOUD_API_KEY=secret-key", "GOOGLE_VERTEX_BASE_URL="+w.model.VertexFront(t, "", "X-Goog-Api-Key", "secret-key"))
	w.Run("send", "-m", "vertex/gemini-3.8-flash", "look").Prints("A pelican.")
}

func TestACloudThatIsNotSetUpSaysWhatToDo(t *testing.T) {
	t.Parallel()
	w := cloudWorld(t, model.Script{})
	w.Setenv("ANTHROPIC_BEDROCK_BASE_URL="+w.model.Root, "GOOGLE_VERTEX_BASE_URL="+w.model.Root)
	w.Start("send", "-m", "azure/m", "hi").Exits(2).Prints("AZURE_OPENAI_ENDPOINT")
	w.Start("send", "-m", "bedrock/claude", "hi").Exits(2).Prints("AWS_REGION")
	w.Setenv("AWS_REGION=us-east-1")
	w.Start("send", "-m", "bedrock/claude", "hi").Exits(1).Prints("cannot sign in to AWS", "aws sso login")
	w.Start("send", "-m", "vertex/gemini", "hi").Exits(1).Prints("cannot sign in to Google Cloud", "gcloud auth")
}

func TestAProviderThatOnlyHasACloudsNameIsAnOrdinaryOne(t *testing.T) {
	t.Parallel()
	w := cloudWorld(t, model.Says("Hello."))
	w.Setenv("AZURE_OPENAI_API_KEY=secret-key", "AZURE_OPENAI_ENDPOINT=http://127.0.0.1:1")
	w.Configure(fmt.Sprintf("[providers.azure]\nbase_url = %q", w.model.URL))
	w.Run("send", "-m", "azure/m", "hi").Prints("Hello.")
	equal(t, "the API and the key", fmt.Sprint(w.LastRequest().API, w.LastRequest().Key), "chat")
}
