package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// witness stands in for a test, to see whether the server fails it.
type witness struct {
	testing.TB
	cleanup  func()
	failures string
}

func (w *witness) Cleanup(f func())                  { w.cleanup = f }
func (w *witness) Errorf(format string, args ...any) { w.failures += fmt.Sprintf(format, args...) }

// exchange sends one request to a new server, and stops it.
func exchange(t *testing.T, script Script, messages string) (status int, body, failures string) {
	t.Helper()
	w := &witness{TB: t}
	server := Serve(w, script)
	res, err := http.Post(server.URL+"/chat/completions", "application/json",
		strings.NewReader(`{"model":"m","stream":true,"messages":[`+messages+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	w.cleanup()
	return res.StatusCode, string(data), w.failures
}

const (
	user   = `{"role":"user","content":"hi"}`
	result = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	gif    = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="
)

func call(name, arguments string) string {
	return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":%q,"arguments":%q}}]}`, name, arguments)
}

func picture(role, mediaType string) string {
	return fmt.Sprintf(`{"role":%q,"tool_call_id":"a","content":[{"type":"image_url","image_url":{"url":"data:%s;base64,%s"}}]}`, role, mediaType, gif)
}

func TestRejectsWhatAProviderWould(t *testing.T) {
	read := call("read", "{}")
	for _, c := range []struct {
		want     string
		messages []string
	}{
		{"unanswered", []string{user, read}},
		{"unanswered", []string{user, read, user, result}},
		{"unknown", []string{user, result}},
		{"answered already", []string{user, read, result, result}},
		{"repeated", []string{user, read, result, read, result}},
		{"assistant message is empty", []string{user, `{"role":"assistant","content":" "}`, user}},
		{"text part is empty", []string{`{"role":"user","content":[{"type":"text","text":""}]}`}},
		{"not a JSON object", []string{user, call("read", `{"path":"a`), result}},
		{"tool name", []string{user, call("read file", "{}"), result}},
		{"tool message holds an image", []string{user, read, picture("tool", "image/gif")}},
		{"data URL says", []string{picture("user", "image/png")}},
		{"last message", nil},
	} {
		status, body, failures := exchange(t, Says("hello"), strings.Join(c.messages, ","))
		if status != http.StatusBadRequest || !strings.Contains(body, c.want) || !strings.Contains(failures, c.want) {
			t.Errorf("want a 400 and a failed test for %q; got %d, %s and %q", c.want, status, body, failures)
		}
	}
}

func TestAcceptsAValidHistory(t *testing.T) {
	echo := Answers(func(r Request) Step {
		return Step{Status: http.StatusTeapot, Message: fmt.Sprint(r.Messages[1].Calls, len(r.Last().Images))}
	})
	_, body, failures := exchange(t, echo, strings.Join([]string{user, call("read", "{}"), result, picture("user", "image/gif")}, ","))
	if !strings.Contains(body, "[{a read {}}] 1") || failures != "" {
		t.Errorf("got %s and the failures %q", body, failures)
	}
}

func TestFailsPastTheScriptsEnd(t *testing.T) {
	if _, _, failures := exchange(t, Script{}, user); !strings.Contains(failures, "run out") {
		t.Errorf("got the failures %q", failures)
	}
}

func TestScriptsShareABeginning(t *testing.T) {
	start := Calls("read", nil)
	grep, _ := start.And("grep", nil), start.And("glob", nil)
	if _, body, _ := exchange(t, grep, user); !strings.Contains(body, "read") || !strings.Contains(body, "grep") || strings.Contains(body, "glob") {
		t.Errorf("want calls of read and grep alone, got %s", body)
	}
}
