//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// Gives requires a request to succeed, and returns one string of its data.
func (a api) Gives(field, method, path, body string) string {
	a.t.Helper()
	status, answer := a.Do(method, path, body)
	if status != 200 {
		a.t.Fatalf("%s %s gives %d: %s", method, path, status, answer)
	}
	value, _ := decode[struct{ Data map[string]any }](a.t, answer).Data[field].(string)
	return value
}

// Refuses requires a status, a code and a message.
func (a api) Refuses(status int, code, method, path, body string) {
	a.t.Helper()
	got, answer := a.Do(method, path, body)
	if failure := decode[struct{ Error, Code string }](a.t, answer); got != status || failure.Code != code || failure.Error == "" {
		a.t.Errorf("%s %s gives %d %.200s, not %d %s", method, path, got, answer, status, code)
	}
}

func (a api) newSessionPath() string {
	a.t.Helper()
	return "/api/sessions/" + a.Gives("id", "POST", "/api/sessions", "")
}

func stagedUploads(w *world) []string {
	staged, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", "uploads", "*"))
	return staged
}

func TestARetryWithTheSameKeyAndUploadIsOneTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Seen."))
	owner := newAPI(t, w.Start("companion", "--no-open").Line())
	session := owner.newSessionPath()
	message := func(text, upload string) string {
		return fmt.Sprintf(`{"text":%q,"uploads":[%q],"client_message_id":"k"}`, text, upload)
	}
	upload := owner.Gives("id", "POST", session+"/uploads?name=a.png", string(picture(12)))

	first := owner.Gives("message_id", "POST", session+"/messages", message("", upload))
	equal(t, "the uploads left", len(stagedUploads(w)), 0)
	equal(t, "the retry's message", owner.Gives("message_id", "POST", session+"/messages", message("", upload)), first)
	other := owner.Gives("id", "POST", session+"/uploads?name=a.png", string(picture(13)))
	owner.Refuses(409, "conflict", "POST", session+"/messages", message("", other))
	owner.Refuses(409, "conflict", "POST", session+"/messages", message("other text", upload))
	owner.Refuses(409, "conflict", "POST", session+"/messages", message("", "nosuch"))

	waitForText(t, func() string { return w.Run("sessions", "show", filepath.Base(session)).Stdout.String() }, "Seen.")
	equal(t, "the image", string(w.model.Requests()[0].Last().Images[0]), string(picture(12)))
}

func TestUploadsAreScopedToTheirSessionAndExpire(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	owner := newAPI(t, w.Start("companion", "--no-open").Line())
	session, other := owner.newSessionPath(), owner.newSessionPath()
	stage := func() string { return owner.Gives("id", "POST", session+"/uploads?name=a.png", string(picture(12))) }

	message := `{"uploads":["` + stage() + `"]}`
	owner.Refuses(404, "not_found", "POST", other+"/messages", message)
	longAgo := time.Now().Add(-25 * time.Hour)
	check(t, os.Chtimes(stagedUploads(w)[0], longAgo, longAgo))
	owner.Refuses(404, "not_found", "POST", session+"/messages", message)
	owner.Gives("", "DELETE", session+"/uploads/"+stage(), "")
	equal(t, "the uploads left", len(stagedUploads(w)), 0)

	for range 30 {
		stage()
	}
	owner.Refuses(409, "conflict", "POST", session+"/uploads?name=a.png", string(picture(12)))
	owner.Gives("", "PATCH", session, `{"trashed":true}`)
	owner.Gives("", "DELETE", session, "")
	equal(t, "the uploads left after a purge", len(stagedUploads(w)), 0)
}

func TestABadRequestGetsAStatusACodeAndAMessageAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	owner := newAPI(t, w.Start("companion", "--no-open").Line())
	session := owner.newSessionPath()

	owner.Refuses(400, "bad_request", "POST", session+"/messages", `{"text":`)
	owner.Refuses(400, "bad_request", "POST", session+"/messages", `{"txet":"hi"}`)
	owner.Refuses(400, "bad_request", "POST", session+"/messages", `{"text":"  "}`)
	owner.Refuses(413, "too_large", "POST", session+"/messages", `{"text":"`+strings.Repeat("a", 4<<20+1)+`"}`)
	owner.Refuses(413, "too_large", "POST", session+"/messages", `{"uploads":["a","b","c","d"]}`)
	owner.Refuses(404, "not_found", "POST", session+"/messages", `{"uploads":["../../x"]}`)
	owner.Refuses(400, "bad_request", "POST", session+"/uploads", string(picture(1)))
	owner.Refuses(415, "unsupported_media", "POST", session+"/uploads?name=a.png", `<svg xmlns="http://www.w3.org/2000/svg"/>`)
	owner.Refuses(413, "too_large", "POST", session+"/uploads?name=a.png", string(picture(1))+strings.Repeat("\x00", 8<<20))
	owner.Refuses(404, "not_found", "POST", session+"/questions/nosuch/answer", `{"answer":true}`)
	owner.Refuses(404, "not_found", "DELETE", session+"/queue/nosuch", "")
	owner.Refuses(400, "bad_request", "PATCH", session, `{"title":" "}`)
	owner.Refuses(409, "conflict", "DELETE", session, "")
	owner.Refuses(400, "bad_request", "GET", session+"/entries?before=x", "")
	owner.Refuses(400, "bad_request", "GET", session+"/events?view=entries&tail=-1", "")
	equal(t, "the number of records", len(w.Journal(filepath.Base(session))), 0)
	equal(t, "the uploads left", len(stagedUploads(w)), 0)
}

func TestATrashedSessionRefusesEveryRoute(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("a.png", picture(12))
	sent := w.Run("send", "--deliver", "--json", "--attach", "a.png")
	session, file := "/api/sessions/"+sent.Result().SessionID, only[transcript.Delivery](sent.Events())[0].Files[0].ID
	owner := newAPI(t, w.Start("companion", "--no-open").Line())

	owner.Gives("", "PATCH", session, `{"trashed":true}`)
	for _, route := range []string{"/events", "/events?view=entries", "/entries?before=9", "/status", "/deliveries", "/media", "/assets/" + file} {
		owner.Refuses(404, "not_found", "GET", session+route, "")
	}
	owner.Refuses(404, "not_found", "POST", session+"/messages", `{"text":"hi"}`)
	owner.Refuses(404, "not_found", "POST", session+"/uploads?name=a.png", string(picture(1)))
	owner.Gives("", "PATCH", session, `{"trashed":false}`)
	equal(t, "the status once restored", owner.Status("GET", session+"/assets/"+file, ""), 200)
}

func TestACallbackAnswersOnceFromAnySiteThroughAnyCompanion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"question": "Sign", "format": "external", "url": "https://sign.example/"}).Says("Signed."))
	owner := newAPI(t, w.Start("companion", "--no-open").Line())
	term := w.StartTUI("ask me").Sees("sign.example", "Open the link")
	id := w.Sessions()[0]
	q := only[transcript.Question](w.Journal(id))[0]
	site := api{t, owner.base, "no token"}

	equal(t, "the state", owner.Gives("state", "GET", "/api/sessions/"+id+"/status", ""), "waiting")
	owner.Refuses(400, "bad_request", "POST", "/api/sessions/"+id+"/questions/"+q.ID+"/answer", `{"answer":true}`)
	site.Refuses(404, "not_found", "GET", q.Callback+"X", "")
	equal(t, "the status of a link's preview", site.Status("HEAD", q.Callback, ""), 400)
	equal(t, "the status", site.Status("POST", q.Callback, `{"signed":true}`, "Content-Type", "application/json", "Origin", "https://sign.example"), 200)
	site.Refuses(409, "conflict", "GET", q.Callback, "")
	term.Sees("Signed.")
	equal(t, "the result", w.model.Requests()[1].Last().Text, `{"answer":{"signed":true}}`)
}

// The stalled tab's frames are many times what the sockets between can hold.
func TestAStalledTabHoldsUpNeitherTheRunNorAnotherTab(t *testing.T) {
	t.Parallel()
	script := model.Script{}
	for range 16 {
		script = script.Then(model.Step{
			Text: strings.Repeat("words ", 1<<17), Usage: &model.Usage{Input: 1e7}, Calls: []model.Call{{Name: "channel_list", Arguments: "{}"}},
		})
	}
	w := newWorld(t, script.Says("The end."))
	w.Configure("[models.\"compat/scripted\"]\ncontext_window = 100000000\n")
	owner := newAPI(t, w.Start("companion", "--no-open").Line())
	session := owner.newSessionPath()
	stalled, reading := owner.Open("GET", session+"/events", ""), owner.Open("GET", session+"/events", "")
	defer stalled.Body.Close()
	defer reading.Body.Close()

	owner.Gives("message_id", "POST", session+"/messages", `{"text":"talk"}`)
	seen := frames(t, bufio.NewReader(reading.Body), "result")
	equal(t, "the replies that the other tab saw", strings.Count(fmt.Sprint(seen), "assistant"), 17)
}

func TestADraftThatWasSentDoesNotComeBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	a := newAPI(t, w.Start("companion", "--no-open").Line())
	session := a.newSessionPath()
	save := func(revision, key, text string) string {
		return a.Gives("revision", "PUT", session+"/page-draft", fmt.Sprintf(`{"revision":%q,"key":%q,"text":%q}`, revision, key, text))
	}
	save("1", "sent", "and t")
	equal(t, "the draft before sending", a.Gives("text", "GET", session+"/page-draft", ""), "and t")
	a.Gives("", "POST", session+"/messages", `{"text":"and then this","client_message_id":"sent"}`)
	equal(t, "the draft after sending", a.Gives("text", "GET", session+"/page-draft", ""), "")

	save("2", "sent", "and th")
	equal(t, "the revision of a new draft", save("3", "sent", "and then this, and more"), "3")
	equal(t, "a draft with unsent words", a.Gives("text", "GET", session+"/page-draft", ""), "and then this, and more")
}
