//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestTheCompanionRefusesStrangers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Configure("[companion]\nhosts = [\"dev.example\"]\n")
	owner := newAPI(t, w.Start("companion", "--no-open").Line())

	for _, c := range []struct {
		name, method, path string
		headers            []string
		want               int
	}{
		{"the token", "GET", "/api/sessions", nil, 200},
		{"no token", "GET", "/api/sessions", []string{"Authorization", ""}, 401},
		{"an empty token", "GET", "/api/sessions", []string{"Authorization", "Bearer "}, 401},
		{"a wrong token", "GET", "/api/sessions", []string{"Authorization", "Bearer wrong"}, 401},
		{"a token in the query", "GET", "/api/sessions?token=" + owner.token, []string{"Authorization", ""}, 401},
		{"no token for an unknown route", "GET", "/api/other", []string{"Authorization", ""}, 401},
		{"a foreign host", "GET", "/api/sessions", []string{"Host", "evil.example"}, 403},
		{"a foreign host for the page", "GET", "/", []string{"Host", "127.0.0.1.evil.example"}, 403},
		{"a tunnel's port", "GET", "/api/sessions", []string{"Host", "localhost:9"}, 200},
		{"a configured host", "GET", "/api/sessions", []string{"Host", "dev.example"}, 200},
		{"a foreign origin", "POST", "/api/sessions", []string{"Origin", "http://evil.example"}, 403},
		{"another port's origin", "POST", "/api/sessions", []string{"Origin", "http://127.0.0.1:9"}, 403},
		{"its own origin", "POST", "/api/sessions", []string{"Origin", owner.base}, 200},
		{"a route of the socket", "POST", "/peer/invite", nil, 404},
		{"an empty code", "POST", "/launch", nil, 401},
		{"an unknown session", "GET", "/api/sessions/nosuch/events", nil, 404},
	} {
		if status, body := owner.Do(c.method, c.path, "", c.headers...); status != c.want {
			t.Errorf("%s gets %d, not %d: %s", c.name, status, c.want, body)
		}
	}
	equal(t, "the number of sessions made", len(w.Sessions()), 1)

	response := owner.Open("GET", "/", "")
	defer response.Body.Close()
	waitForText(t, func() string { return fmt.Sprint(response.Header) }, "default-src 'none'", "media-src blob:", "nosniff")
}

func TestAFileIsServedOnlyThroughItsSessionAndInRanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Another session."))
	w.Write("misnamed.HTML", picture(40))
	sent := w.Run("send", "--deliver", "--json", "--attach", "misnamed.HTML")
	session, file := sent.Result().SessionID, only[transcript.Delivery](sent.Events())[0].Files[0].ID
	other := w.Run("send", "--json", "hello").Result().SessionID
	owner := newAPI(t, w.Start("companion", "--no-open").Line())

	_, listed := owner.Do("GET", "/api/sessions/"+session+"/deliveries", "")
	deliveries := decode[struct{ Data []transcript.Delivery }](t, listed).Data
	equal(t, "the listed file", deliveries[0].Files[0].ID+deliveries[0].Files[0].MediaType, file+"image/png")
	_, whole := owner.Do("GET", "/api/sessions/"+session+"/assets/"+file, "")
	equal(t, "the file", whole, string(picture(40)))
	status, part := owner.Do("GET", "/api/sessions/"+session+"/assets/"+file, "", "Range", "bytes=1-3")
	equal(t, "a range", fmt.Sprint(status, part), "206PNG")
	equal(t, "the status in another session", owner.Status("GET", "/api/sessions/"+other+"/assets/"+file, ""), 404)
}

// frames reads a stream's events up to and with one of the type until, as "ID TYPE" each.
func frames(t *testing.T, stream *bufio.Reader, until string) (seen []string) {
	t.Helper()
	for id := ""; ; {
		line, err := stream.ReadString('\n')
		check(t, err)
		if field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field == "id" {
			id = value
		} else if field == "data" {
			kind := decode[transcript.Event](t, value).Body.Type()
			if seen = append(seen, id+" "+kind); kind == until {
				return seen
			}
		}
	}
}

func TestTheStreamResumesAfterLastEventIDAndGoesLive(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	events := "/api/sessions/" + w.Run("send", "--json", "hi").Result().SessionID + "/events"
	serving := w.Start("companion", "--no-open")
	owner := newAPI(t, serving.Line())
	equal(t, "the status of a bad ID", owner.Status("GET", events, "", "Last-Event-ID", "x"), 400)

	response := owner.Open("GET", events, "", "Last-Event-ID", "1")
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	equal(t, "the backlog", fmt.Sprint(frames(t, stream, "backlog_done")), "[2 assistant 3 result 3 backlog_done]")
	w.Run("send", "--deliver", "two\n\ndata: lines")
	equal(t, "the live tail", fmt.Sprint(frames(t, stream, "delivery")), "[4 delivery]")
	serving.Signal(syscall.SIGINT).Exits(0)
}

func TestWithATUIOpenCompanionAndDeliverReachIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("plot.png", picture(55))
	term := w.StartTUI().Type("my draft")

	link := w.Run("companion", "--no-open").Line()
	tab := openPage(t, link).Sees("Nothing here yet")
	w.Run("send", "--deliver", "From <b>cron</b>", "--attach", "plot.png")
	term.Sees("From <b>cron</b>", "plot.png", "my draft")
	tab.DecodesImages("55").Sees("From <b>cron</b>", "From a script")
	equal(t, "the number of sessions", len(w.Sessions()), 1)
}

func TestOnlyTheHostsOwnLinkApproves(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "env echo approved"}).Says("It ran."))
	term := w.StartTUI("--companion", "--browser-approvals")
	own := term.Link()
	term.Submit("run it").Approval("echo approved")

	session := w.Sessions()[0]
	route := "/api/sessions/" + session + "/approvals/" + only[transcript.Approval](w.Journal(session))[0].ID
	handedOut := w.Run("companion", "--no-open").Line()
	equal(t, "the status with the socket's token", newAPI(t, handedOut).Status("POST", route, `{"decision":"allow"}`), 403)
	equal(t, "the status of a bad decision", newAPI(t, own).Status("POST", route, `{"decision":"sure"}`), 400)
	tab := openPage(t, handedOut).Sees("echo approved", "Answer this in the terminal")

	tab.NewTab(own).Sees("echo approved").Click("Allow once")
	term.Sees("It ran.")
	equal(t, "the status of a second answer", newAPI(t, own).Status("POST", route, `{"decision":"deny"}`), 409)
}

func TestWithoutTheFlagNoLinkApprovesUnderATUI(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "env echo approved"}))
	term := w.StartTUI("--companion")
	own := newAPI(t, term.Link())
	term.Submit("run it").Approval("echo approved")
	session := w.Sessions()[0]
	route := "/api/sessions/" + session + "/approvals/" + only[transcript.Approval](w.Journal(session))[0].ID
	equal(t, "the status", own.Status("POST", route, `{"decision":"allow"}`), http.StatusForbidden)
}

func TestThePagePlaysEveryKindOfSampleAndNeverByItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	samples, err := filepath.Glob("../media/testdata/*")
	check(t, err)
	delivered := 0
	for _, sample := range samples {
		if !slices.Contains([]string{".sh", ".flac", ".bmp"}, filepath.Ext(sample)) { // those are not deliverable
			path, err := filepath.Abs(sample)
			check(t, err)
			w.Run("send", "--deliver", "--attach", path)
			delivered++
		}
	}
	tab := openPage(t, w.Start("companion", "--no-open").Line()).Has(`document.querySelectorAll("figure").length`, fmt.Sprint(delivered))
	tab.Value(`document.querySelectorAll(".placeholder button").forEach((load) => load.click())`)
	const media = `[...document.querySelectorAll("figure :is(img, audio, video)")]`
	tab.Has(media+`.filter((m) => m.naturalWidth > 0 || m.readyState > 0 && m.paused && m.controls).length`, fmt.Sprint(delivered))
}

func TestThePageKeepsTextAsTextAndOffersWhatItCannotDecode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	const name = `<img src=x onerror=alert(1)> 図.wav`
	w.Write(name, []byte("RIFF\x24\x00\x00\x00WAVEfmt not really a sound"))
	w.Run("send", "--deliver", "--attach", name,
		"<script>document.title = 'ran'</script>\n\n![remote](http://example.com/a.png) [click](javascript:alert(1)) <javascript:alert(2)>")

	tab := openPage(t, w.Start("companion", "--no-open").Line())
	tab.Sees(name, "<script>document.title = 'ran'</script>", "cannot decode", "Download")
	tab.Has(`document.querySelectorAll("#entries :is(img, script), main a[href^=javascript]").length`, "0")
	tab.Has(`document.querySelector(".text a").href`, "http://example.com/a.png")
}

func TestAConfiguredLinkSurvivesARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Configure("[companion]\ntoken = \"a-dummy-token-for-tests\"\n")
	w.Write("plot.png", picture(66))
	w.Run("send", "--deliver", "--attach", "plot.png")
	check(t, os.Remove(filepath.Join(w.dir, "plot.png")))
	serving := w.Start("companion", "--no-open")
	tab := openPage(t, serving.Line()).DecodesImages("66")
	port := strings.TrimPrefix(newAPI(t, serving.Line()).base, "http://127.0.0.1:")
	w.Start("companion", "--no-open", "--port", port).Exits(1).Prints("cannot open port " + port)

	serving.Kill()
	tab.Sees("Reconnecting")
	w.Run("send", "--deliver", "While it was down")
	w.Start("companion", "--no-open", "--port", port)
	tab.Sees("While it was down").DecodesImages("66").Has(`document.querySelectorAll("article").length`, "2")
}
