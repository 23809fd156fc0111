//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const (
	doorsPath   = "/api/channels/web"
	supportOnly = "[guest.routes.support]\n"
)

var chatLink = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)` + doorsPath + `/chat/`)

// frontDesk is a stand-alone companion that serves the guest chat.
type frontDesk struct {
	*process
	owner  api
	origin string
}

func (w *world) OpenDesk(flags ...string) frontDesk {
	w.t.Helper()
	p := w.Start(append([]string{"companion", "--no-open", "--guest-port", "0"}, flags...)...)
	return frontDesk{p, newAPI(w.t, p.Line()), chatLink.FindStringSubmatch(p.Prints(doorsPath + "/chat/").Stdout.String())[1]}
}

// caller is a visitor's browser, without the page's script.
type caller struct {
	t                     testing.TB
	origin, route, cookie string
	client                *http.Client
}

func (d frontDesk) Caller(route string) *caller {
	return &caller{t: d.t, origin: d.origin, route: route, client: http.DefaultClient}
}

// open keeps the cookie that it is given. headers are names and values in turn.
func (c *caller) open(method, path, body string, headers ...string) *http.Response {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.origin+doorsPath+path, strings.NewReader(body))
	check(c.t, err)
	req.Header.Set("Cookie", c.cookie)
	if method == http.MethodPost {
		req.Header.Set("Origin", c.origin)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	response, err := c.client.Do(req)
	check(c.t, err)
	for _, cookie := range response.Cookies() {
		c.cookie = cookie.Name + "=" + cookie.Value
	}
	return response
}

func (c *caller) Gets(status int, method, path, body string, headers ...string) *caller {
	c.t.Helper()
	response := c.open(method, path, body, headers...)
	defer response.Body.Close()
	if response.StatusCode != status {
		text, _ := io.ReadAll(response.Body)
		c.t.Fatalf("%s %s gives %d, not %d: %.300s", method, path, response.StatusCode, status, text)
	}
	return c
}

func (c *caller) Enters(query string) *caller {
	c.t.Helper()
	return c.Gets(200, "GET", "/chat/"+c.route+query, "")
}

func (c *caller) Writes(text string) *caller {
	c.t.Helper()
	body, _ := json.Marshal(args{"identity": c.route, "text": text})
	return c.Gets(200, "POST", "/messages", string(body))
}

// Listens opens a stream, and returns it with what it has carried so far.
func (c *caller) Listens() (heard *output, hangUp func()) {
	c.t.Helper()
	response := c.open("GET", "/stream?identity="+c.route, "") //nolint:bodyclose // hangUp does
	equal(c.t, "the stream's status", response.StatusCode, 200)
	heard, ended := &output{}, make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(heard, response.Body)
	}()
	hangUp = func() {
		_ = response.Body.Close()
		<-ended
	}
	c.t.Cleanup(hangUp)
	return heard, hangUp
}

// Hears waits until the conversation holds the texts, and returns all of it.
func (c *caller) Hears(texts ...string) string {
	c.t.Helper()
	heard, hangUp := c.Listens()
	defer hangUp()
	waitForText(c.t, heard.String, append(texts, "chat.backlog_done")...)
	return heard.String()
}

// Answers answers the conversation's last question, once that is this one.
func (c *caller) Answers(question, answer string) {
	c.t.Helper()
	heard := c.Hears(fmt.Sprintf(`"question":%q`, question)) // The visitor's own message may have the same words.
	ids := regexp.MustCompile(`"interaction_id":"([^"]+)"`).FindAllStringSubmatch(heard, -1)
	c.Gets(200, "POST", "/questions/"+ids[len(ids)-1][1]+"/answer", `{"answer":`+answer+`}`)
}

// VisitorsSession is the ID and the conversation of the workspace's only such session.
func (w *world) VisitorsSession() (id, conversation string) {
	w.t.Helper()
	type listing struct{ ID, Connector, Conversation string }
	listed := slices.DeleteFunc(decode[[]listing](w.t, w.Run("sessions", "list", "--json").Stdout.String()),
		func(s listing) bool { return s.Connector != "web" })
	equal(w.t, "the number of visitors' sessions", len(listed), 1)
	return listed[0].ID, listed[0].Conversation
}

// IdleVisitorsSession is that session's ID, once its process has let go of it.
func (w *world) IdleVisitorsSession() string {
	w.t.Helper()
	eventually(w.t, func() string {
		for line := range strings.Lines(w.Run("sessions", "list").Stdout.String()) {
			if strings.Contains(line, "[web ") && strings.Contains(line, "(open)") {
				return line
			}
		}
		return ""
	})
	id, _ := w.VisitorsSession()
	return id
}

func guestWorld(t *testing.T, config string) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t, model.Answers(obedient))
	w.Configure(config)
	return w
}

func lacks(t testing.TB, what, all string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(all, text) {
			t.Fatalf("%s has %q:\n%s", what, text, all)
		}
	}
}

func TestFiveHundredGuestStreamsLeaveTheOwnersRunAlone(t *testing.T) {
	desk := guestWorld(t, supportOnly).OpenDesk()
	var last *caller
	var heard *output
	var hangUp func()
	for range 125 {
		last = desk.Caller("support").Enters("")
		for range 4 {
			heard, hangUp = last.Listens()
		}
	}
	late := desk.Caller("support").Enters("").Gets(503, "GET", "/stream?identity=support", "")

	session := desk.owner.newSessionPath()
	events := desk.owner.Open("GET", session+"/events", "")
	defer events.Body.Close()
	desk.owner.Gives("message_id", "POST", session+"/messages", `{"text":"the owner's"}`)
	var owners output
	go func(body io.Reader) { _, _ = io.Copy(&owners, body) }(events.Body)
	waitForText(t, owners.String, `"status":"completed"`, "images: the owner's")

	last.Writes("still here")
	waitForText(t, heard.String, "images: still here")
	lacks(t, "a visitor's stream", heard.String(), "owner")
	hangUp()
	eventually(t, func() string {
		response := late.open("GET", "/stream?identity=support", "")
		defer response.Body.Close()
		return strings.TrimPrefix(response.Status, "200 OK")
	})
	desk.Signal(syscall.SIGTERM).Exits(0)
}

func TestTheGuestPortAndTheOwnersShareNoRoute(t *testing.T) {
	w := guestWorld(t, supportOnly)
	session := "/api/sessions/" + w.NewSession("private")
	desk := w.OpenDesk()
	visitor := desk.Caller("support").Enters("")
	withToken := api{t, desk.origin, desk.owner.token}
	for _, route := range []string{
		"GET /", "GET /index.html", "GET /api/place", "POST /launch", "GET /api/sessions", "POST /api/sessions", "PATCH " + session, "DELETE " + session,
		"GET " + session + "/events", "GET " + session + "/entries", "GET " + session + "/deliveries", "POST " + session + "/messages",
		"POST " + session + "/uploads", "POST " + session + "/approvals/a", "POST " + session + "/questions/q/answer",
		"POST /peer/invite", "GET " + strings.Replace(session, "api", "peer", 1) + "/snapshot",
		"GET " + doorsPath + "/gates/support", "PUT " + doorsPath + "/gates/support",
		"POST " + doorsPath + "/gates/support/codes", "DELETE " + doorsPath + "/gates/support/codes/a",
	} {
		method, path, _ := strings.Cut(route, " ")
		equal(t, route+" on the guest port", withToken.Status(method, path, "{}", "Cookie", visitor.cookie), 404)
	}
	for _, door := range []string{"GET /chat/support", "GET /stream?identity=support", "POST /messages", "POST /session/rotate", "POST /questions/q/answer"} {
		method, path, _ := strings.Cut(door, " ")
		equal(t, door+" on the owner's port", desk.owner.Status(method, doorsPath+path, `{"identity":"support","text":"hi"}`, "Cookie", visitor.cookie), 404)
	}
}

func TestAGuestGetsNothingOfTheWorkspace(t *testing.T) {
	w := guestWorld(t, "profile = 'build'\n[permissions]\nallow = ['shell']\n"+supportOnly+
		"[guest.routes.sales]\nprofile = 'seller'\n[profiles.seller]\nmodel = 'compat/its-own'\ntools = ['todo']")
	w.Write("AGENTS.md", []byte("Project-secret"))
	w.WriteOwn("AGENTS.md", "Owners-secret")
	w.Write(".agents/skills/deploy/SKILL.md", []byte("---\nname: deploy\ndescription: Skill-secret\n---\nGo."))
	w.Run("send", "hi")
	requireInOrder(t, string(w.LastRequest().Body), "Owners-secret", "Project-secret", "Skill-secret")

	desk := w.OpenDesk("--profile", "reviewer", "--model", "compat/flagged")
	heard := desk.Caller("support").Enters("").Writes(`call shell {"command":"touch made"}`).Hears("result: ")
	request := w.LastRequest()
	equal(t, "the tools", strings.Join(request.Tools, " "), "ask_user")
	equal(t, "the model", request.Model, "flagged")
	lacks(t, "the request", string(request.Body), "-secret", w.dir)
	lacks(t, "the visitor's stream", heard, "Calling.")
	if _, err := os.Stat(filepath.Join(w.dir, "made")); err == nil {
		t.Error("the visitor ran a command")
	}

	desk.Caller("sales").Enters("").Writes("hi").Hears("images: hi")
	equal(t, "the profile's model", w.LastRequest().Model, "its-own")
	desk.Caller("nowhere").Enters("").Gets(404, "POST", "/messages", `{"identity":"nowhere","text":"hi"}`)
}

func TestAGuestsTurnEndsAfter25Rounds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(func(r model.Request) model.Step {
		return stepOf(callOf("todo", args{"items": []args{{"text": fmt.Sprint(len(r.Messages)), "status": "pending"}}}))
	}))
	w.Configure(supportOnly + "[profiles.guest]\ntools = ['todo']")
	w.OpenDesk().Caller("support").Enters("").Writes("go").Hears("Sorry")
	equal(t, "the number of requests", len(w.model.Requests()), 25)
}

func TestLinkParametersReachAGuestCommandAndNothingElse(t *testing.T) {
	w := guestWorld(t, supportOnly+"[guest.routes.orders]\ncommand = ['sh', '-c', 'tee input.json >&2; echo Noted.']")
	desk := w.OpenDesk()
	desk.Caller("orders").Enters("?ref=param-value&tai_entry=unused").Writes("my order").Hears("Noted.")
	input := decode[struct {
		Text, Conversation string
		Params             map[string]string
	}](t, string(contentOf(t, filepath.Join(w.dir, "input.json"))))
	_, conversation := w.VisitorsSession()
	equal(t, "the input", fmt.Sprint(input), "{my order "+conversation+" map[ref:param-value]}")
	equal(t, "the number of requests", len(w.model.Requests()), 0)

	desk.Caller("support").Enters("?ref=param-value").Writes("hello").Hears("images: hello")
	desk.Signal(syscall.SIGTERM).Exits(0)
	lacks(t, "the request and the output", string(w.LastRequest().Body)+desk.Stdout.String()+desk.Stderr.String(), "param-value")
	holding := w.FilesHolding("param-value")
	if len(holding) != 1 || !strings.Contains(filepath.Base(holding[0]), "guest") {
		t.Errorf("the parameter is in %q", holding)
	}
}

func TestAGuestCommandNeedsNoModel(t *testing.T) {
	w := guestWorld(t, supportOnly+"[guest.routes.orders]\ncommand = ['echo', 'Noted.']")
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "AGENT_") && !strings.HasPrefix(v, "AGENT_HOME") })
	desk := w.OpenDesk()
	desk.Prints("The route support cannot answer: no model")
	desk.Caller("orders").Enters("").Writes("hi").Hears("Noted.")
}

func TestTheOwnerAsksAGuestFromAnotherProcess(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	visitor, other := desk.Caller("support").Enters("").Writes("hello"), desk.Caller("support").Enters("")
	id, conversation := w.VisitorsSession()
	ask := fmt.Sprintf(`call ask_user {"question":"Which size?","format":"select","options":["S","XL"],"channel":"web","recipient":%q}`, conversation)
	send := fmt.Sprintf(`call channel_send {"channel":"web","destination":%q,"text":`, conversation)

	w.Start("send", ask).Exits(3)
	w.Start("send", send+`"Unapproved."}`).Exits(3)
	w.Write("plot.png", picture(30))
	refused := w.Run("send", "--yes", "--json", send+`"With a file.","attachments":["plot.png"]}`)
	equal(t, "the state of a send with a file", only[transcript.ToolResult](refused.Events())[0].State, transcript.CallFailed)
	lacks(t, "the conversation", visitor.Hears("images: hello"), "Which size?", "Unapproved.", "With a file.")

	term := w.InTerminal("send", ask).Sees("Ask "+conversation, "Allow?").Submit("y")
	visitor.Answers("Which size?", `"XL"`)
	term.Sees("result: ", "XL", "[exit 0]")
	sent := w.Run("send", "--allow", "channel_send(web)", "--json", send+`"It has shipped."}`)
	equal(t, "the destination", only[transcript.Delivery](sent.Events())[0].Destination, conversation)
	lacks(t, "the conversation", visitor.Hears("It has shipped."), "result: ")
	lacks(t, "another's conversation", other.Hears(), "Which size?", "shipped")

	w.Run("sessions", "list").Prints("[web " + conversation + "] hello")
	w.Start("send", "--session", id, "hi").Exits(2).Prints("only watch")
	w.Start("send", "--deliver", "--session", id, "hi").Exits(2)
	visitor.Writes("the latest").Hears("images: the latest")
	equal(t, "the latest session", w.Run("send", "-c", "--json", "hi").Result().SessionID, sent.Result().SessionID)
	watcher := newAPI(t, w.Start("companion", "--no-open", "--session", id).Line())
	equal(t, "where the page opens", watcher.Gives("session", "GET", "/api/place", ""), id)
}

func TestATUIThatWatchesAGuestAnswersThem(t *testing.T) {
	w := guestWorld(t, supportOnly)
	visitor := w.OpenDesk().Caller("support").Enters("").Writes("first")
	visitor.Hears("images: first")
	id := w.IdleVisitorsSession()
	term := w.StartTUI("--session", id, "--profile", "build").Sees("images: first")
	visitor.Writes(`call ask_user {"question":"Your name?","format":"text"}`)
	term.Sees("Your name?", "Waiting for the visitor")
	visitor.Answers("Your name?", `"Ada"`)
	visitor.Hears("result: ", "Ada")
	equal(t, "the tools", strings.Join(w.LastRequest().Tools, " "), "ask_user")
	term.Sees("answered from the visitor").Quit()
	visitor.Writes("last").Hears("images: last")
}

func TestATUIServesGuestsAndOpensNoPortForItsOwner(t *testing.T) {
	w := guestWorld(t, supportOnly+"profile = 'clerk'\n[profiles.clerk]\ntools = ['shell']")
	term := w.StartTUI("--guest-port", "0").Sees("/chat/support", "can direct shell")
	origin := chatLink.FindStringSubmatch(term.ScreenWith("/chat/support"))[1]
	if runtime.GOOS == "linux" {
		equal(t, "the number of ports", listeningPorts(t, term.pid), 1)
	}
	w.Start("companion", "--no-open", "--guest-port", "0").Exits(2)

	term.Submit("/model compat/chosen").Sees("From here on: model compat/chosen")
	visitor := (&caller{t: t, origin: origin, route: "support", client: http.DefaultClient}).Enters("")
	visitor.Writes(`call shell {"command":"echo approved"}`)
	term.Approval("visitor", "echo approved").Allow()
	visitor.Hears("result: approved")
	equal(t, "the model", w.LastRequest().Model, "scripted")
	w.IdleVisitorsSession() // or else quitting asks first
	term.Quit()
	w.Run("guest", "code", "list", "support")
}

func TestAGuestsConversationSurvivesARestartAndAKill(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	visitor := desk.Caller("support").Enters("").Writes("one")
	visitor.Hears("images: one")
	desk.Signal(syscall.SIGTERM).Exits(0)

	desk = w.OpenDesk()
	visitor.origin = desk.origin
	visitor.Writes("two").Hears("message 3, 0 images: two")
	visitor.Writes("hang")
	// Were none of its reply saved, the model would get this message and the next as one.
	id, _ := w.VisitorsSession()
	waitForText(t, func() string { return w.Run("sessions", "show", id, "--json").Stdout.String() }, "so far")
	visitor.Writes("queued")
	desk.Kill()

	visitor.origin = w.OpenDesk().origin
	requireInOrder(t, visitor.Hears("images: queued"), "images: one", "images: two", `"hang"`, `"queued"`, "was interrupted", "images: queued")
	visitor.Writes("three").Hears("images: three")
	w.VisitorsSession()
}

func TestAGuestsQueuedMessageKeepsItsLinkParametersAcrossAStop(t *testing.T) {
	w := guestWorld(t, "[guest.routes.orders]\ncommand = ['sh', '-c', 'read -r line; case $line in *slow*) exec sleep 600; esac; echo \"$line\"']")
	desk := w.OpenDesk()
	visitor := desk.Caller("orders").Enters("?ref=param-value").Writes("slow").Writes("queued")
	desk.Signal(syscall.SIGTERM).Exits(0)

	visitor.origin = w.OpenDesk().origin
	heard := visitor.Hears("param-value")
	requireInOrder(t, heard, "was interrupted", "queued", "param-value")
	equal(t, "the apologies", strings.Count(heard, "was interrupted"), 1)
}

func TestPurgingAGuestsSessionLeavesThemNothingToReplay(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	visitor := desk.Caller("support").Enters("")
	for _, purge := range []func(id string){
		func(id string) { w.Run("sessions", "purge", id, "--yes") },
		func(id string) {
			desk.owner.Status("PATCH", "/api/sessions/"+id, `{"trashed":true}`)
			equal(t, "the status", desk.owner.Status("DELETE", "/api/sessions/"+id, ""), 200)
		},
		func(id string) {
			desk.Kill()
			w.Run("-C", t.TempDir(), "sessions", "purge", id, "--yes")
			visitor.origin = w.OpenDesk().origin
		},
	} {
		visitor.Writes("private").Hears("message 1, 0 images: private")
		purge(w.IdleVisitorsSession())
		lacks(t, "the conversation", visitor.Hears(), "private")
	}
}

func TestTheGuestGateWithTheListenerUpAndDown(t *testing.T) {
	w := guestWorld(t, supportOnly)
	type minted struct {
		Code string
		ID   string `json:"code_id"`
	}
	const gate = doorsPath + "/gates/support"
	refused := func(desk frontDesk, code string) {
		t.Helper()
		desk.Caller("support").Gets(403, "GET", "/chat/support?tai_entry="+code, "")
	}
	w.Run("guest", "gate", "support", "on")
	first := decode[minted](t, w.Run("guest", "code", "new", "support", "--json").Stdout.String())
	idle := w.Serve()
	second := idle.Gives("code", "POST", gate+"/codes", `{"label":"by the idle API"}`)

	desk := w.OpenDesk()
	refused(desk, "")
	admitted := desk.Caller("support").Enters("?tai_entry=" + first.Code)
	desk.Caller("support").Enters("?tai_entry=" + second)
	query, found := strings.CutPrefix(w.Run("guest", "code", "new", "support", "--expires", "7d").Line(), desk.origin+doorsPath+"/chat/support")
	equal(t, "whether the link leads to the listener", found, true)
	desk.Caller("support").Enters(query)
	w.Run("guest", "code", "list", "support").Prints("The gate is on. Codes: 3.", first.ID[:12], "by the idle API")
	w.Run("guest", "code", "revoke", "support", first.ID[:12])
	refused(desk, first.Code)
	admitted.Enters("")
	idle.Refuses(404, "not_found", "DELETE", gate+"/codes/"+first.ID, "")
	equal(t, "the gate without a token", api{t, desk.owner.base, "wrong"}.Status("GET", gate, ""), 401)

	equal(t, "turning it off", idle.Status("PUT", gate, `{"enabled":false}`), 200)
	desk.Caller("support").Enters("")
	equal(t, "turning it on", desk.owner.Status("PUT", gate, `{"enabled":true}`), 200)
	desk.Kill()
	w.Run("guest", "code", "list", "support").Prints("The gate is on. Codes: 2.")
	equal(t, "the files with a code", len(w.FilesHolding(second)), 0)
}

func TestAGuestInviteJoinsAConversationThroughTheGate(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	desk.Caller("support").Enters("").Writes("from my desk").Hears("images: from my desk")
	id, conversation := w.VisitorsSession()
	w.Run("guest", "gate", "support", "on")
	link, err := url.Parse(w.Run("guest", "invite", "support", "--session", id).Prints(conversation).Line())
	check(t, err)
	equal(t, "the link's origin", "http://"+link.Host, desk.origin)
	desk.Caller("support").Enters("?" + link.RawQuery).Writes(link.Query().Get("tai_pair")).Hears("images: from my desk")
	w.Start("guest", "invite", "support", "--session", w.NewSession("my own")).Exits(2)
}

// The proxy does what docs/guest.md asks of one.
func TestTheGuestChatBehindAProxy(t *testing.T) {
	w := guestWorld(t, "")
	proxy := httptest.NewUnstartedServer(nil)
	t.Cleanup(proxy.Close)
	public := "https://" + proxy.Listener.Addr().String()
	w.Configure(fmt.Sprintf("[guest]\nurl = %q\ntrusted_proxies = ['127.0.0.1']\nturns_per_minute = 1\n", public) + supportOnly)
	p := w.Start("companion", "--no-open", "--guest-port", "0").Prints(public+doorsPath+"/chat/support", "listens on 127.0.0.1:")
	listener := regexp.MustCompile(`listens on (127\.0\.0\.1:\d+)`).FindStringSubmatch(p.Stderr.String())[1]
	proxy.Config.Handler = &httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: listener})
		r.SetXForwarded()
		if client := r.In.Header.Get("Test-Client"); client != "" { // all of this test's come from loopback
			r.Out.Header.Set("X-Forwarded-For", client)
		}
	}}
	proxy.StartTLS()

	visitor := (&caller{t: t, origin: public, route: "support", client: proxy.Client()}).Enters("")
	requireInOrder(t, visitor.cookie, "__Host-tai_web_session=")
	const hello = `{"identity":"support","text":"hello"}`
	visitor.Gets(200, "POST", "/messages", hello, "Test-Client", "192.0.2.1").Hears("images: hello")
	visitor.Gets(429, "POST", "/messages", hello, "Test-Client", "192.0.2.1")
	visitor.Gets(403, "POST", "/messages", hello, "Origin", "https://other.test")
	visitor.Gets(200, "POST", "/messages", `{"identity":"support","text":"call ask_user {\"question\":\"Pay\",\"format\":\"external\",\"url\":\"https://pay.test/\"}"}`,
		"Test-Client", "192.0.2.2").Hears(`"callback_url":"` + public + "/")
	requireInOrder(t, w.Run("guest", "invite", "support").Line(), public+doorsPath+"/chat/support?")
}

func TestATUITellsItsOwnerWhyAGuestWasTurnedAway(t *testing.T) {
	w := guestWorld(t, supportOnly)
	term := w.StartTUI("--guest-port", "0")
	visitor := (&caller{t: t, origin: chatLink.FindStringSubmatch(term.ScreenWith("/chat/support"))[1], route: "support", client: http.DefaultClient}).Enters("")
	visitor.Writes("hello").Hears(`"direction":"out"`)
	id, _ := w.VisitorsSession()
	w.Run("sessions", "trash", id)
	visitor.Gets(404, "POST", "/messages", `{"identity":"support","text":"hello?"}`)
	term.Submit("anything new?").Sees("the guest chat failed a visitor", id).Sees("images: anything new?").Quit()
}
