//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// chatDesk has the links to the route "support" and to the owner's page.
type chatDesk struct {
	frontDesk
	chat, link string
}

// OpenChat starts a desk. Unless the cookie is secure, its chat is on a host that the browser does not trust.
func (w *world) OpenChat(secure bool, settings ...string) chatDesk {
	w.t.Helper()
	w.Configure("[guest]\n" + strings.Join(settings, "\n") + "\n" + supportOnly)
	w.env = append(w.env, fmt.Sprint("CHANNEL_WEB_SESSION_COOKIE_SECURE=", secure))
	desk := w.OpenDesk()
	chat := desk.origin + doorsPath + "/chat/support"
	if !secure {
		chat = strings.Replace(chat, "127.0.0.1", plainHost, 1)
	}
	return chatDesk{desk, chat, desk.Line()}
}

// Holds waits until the chat's bubbles are exactly these, and none is still on its way.
func (p *page) Holds(texts ...string) *page {
	p.t.Helper()
	return p.Has(`[...document.querySelectorAll("#entries .bubble")].map((b) => b.textContent).join("|")`, strings.Join(texts, "|")).Counts("#outbox > *", 0)
}

func (p *page) insert(text string) *page {
	p.t.Helper()
	return p.Composer().command("Input.insertText", args{"text": text})
}

func TestTwoVisitorsHoldSeparateConversationsAndAnswerAForm(t *testing.T) {
	t.Parallel()
	for _, secure := range []bool{true, false} {
		t.Run(fmt.Sprint("secure=", secure), func(t *testing.T) {
			w := newWorld(t, model.Calls("ask_user", formOfEveryWidget).Calls("ask_user", formOfEveryWidget).Answers(parrots))
			desk := w.OpenChat(secure)
			ada := openPage(t, desk.chat).Has("isSecureContext", fmt.Sprint(secure)).Sees("How can we help?").Submit("I am Ada").Sees("How does it run?")
			bob := openPage(t, desk.chat).Submit("I am Bob").Sees("How does it run?").Lacks("Ada")

			owner := openPage(t, desk.link).Sees("Nothing here yet", "Visitor (web)").Click("I am Ada").
				Sees("You can only watch it", "support:", "Waiting for the visitor").Counts("#composer[hidden]", 1).Counts(".asking", 0).
				Has(`document.querySelector(".entry.user .byline span").textContent`, "Visitor")
			owner.Has(`(document.querySelector("#watching button").focus(), true)`, "true").Type(kb.Enter)

			ada.Click("Port").Type("80800" + kb.Enter).Sees("65535").Type(kb.Backspace).Click("error").Click("Answer")
			ada.Sees("Port: 8080", "logs: error", "re: ").Counts(".asking", 0).Focused("Message")
			owner.Sees("Answered by the visitor").Lacks("Waiting for the visitor").Click("New session").Composer().
				command("Input.dispatchKeyEvent", args{"type": "keyDown", "commands": []string{"paste"}}).
				Has(`/^support:[\w-]+$/.test(document.querySelector("#text").value)`, "true")
			bob.Click("Port").Type("443"+kb.Enter).Sees("Port: 443", "re: ").Lacks("8080")
			ada.Reload().Sees("I am Ada", "Port: 8080", "re: ").Counts(".asking", 0).Lacks("Bob").Lacks("443")
		})
	}
}

func TestAVisitorAnswersTheOtherFormatsOrRunsOutOfTime(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("callback_url")+"?signed=yes", http.StatusFound)
	}))
	defer site.Close()
	w := newWorld(t, model.
		Calls("ask_user", args{"format": "text", "question": "What is it called?"}).
		Calls("ask_user", args{"format": "confirm", "question": "Is it public?"}).
		Calls("ask_user", args{"format": "select", "question": "Which licence?", "options": []string{"MIT", "<b>Apache</b>"}}).
		Calls("ask_user", args{"format": "external", "question": "Sign the terms", "url": site.URL}).
		Calls("ask_user", args{"format": "confirm", "question": "Still there?", "timeout_seconds": 1}).
		Says("All set.").Answers(parrots))
	tab := openPage(t, w.OpenChat(false).chat).Submit("set it up").Click("Answer").Sees("must be some text").Click("Your answer").Type("Ada Tools")

	tab.Click("Answer").Sees("Is it public?").Submit("hello?").Click("A question above").Click("No")
	tab.Click("<b>Apache</b>").Click("Answer").Sees("Open 127.0.0.1")
	tab.NewTab(tab.Value(`document.querySelector(".asking a").href`)).Sees("Your answer has arrived")
	tab.Front().Sees("This question has expired", "All set.", "re: hello?").Reload().Holds("set it up", "What is it called?", "Ada Tools",
		"Is it public?", "No", "hello?", "Which licence?", "<b>Apache</b>", "Sign the terms", "Done", "Still there?", "All set.", "re: hello?")
	equal(t, "the answers", len(only[transcript.Answer](w.Journal(w.Sessions()[0]))), 4)
}

func TestAnInviteJoinsASecondBrowserOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(parrots))
	desk := w.OpenChat(true)
	laptop := openPage(t, desk.chat).Submit("one").Holds("one", "re: one")
	invite := func() string {
		return regexp.MustCompile(`LINK-\w{8}`).FindString(w.Run("guest", "invite", "support", "--session", w.Sessions()[0]).Stdout.String())
	}
	code := invite()

	phone := openPage(t, desk.chat+"?a=x%20y&tai_pair="+code+"&b#c").Sees("You have joined").Holds("one", "re: one").
		Has("location.search + location.hash", "?a=x%20y&b#c").Reload().Submit("two")
	laptop.Holds("one", "re: one", "two", "re: two")

	late := openPage(t, desk.chat+"?tai_pair="+code).Sees("This invitation link no longer works").Holds()
	late.Composer().Type(code + kb.Enter).Sees("That code does not work").HasDraft(code).Holds()
	late = late.NewTab(desk.chat+"?tai_pair=LINK-abc").Sees("Online").Holds().Has("location.search", "?tai_pair=LINK-abc")
	late.Submit(invite()).Holds("one", "re: one", "two", "re: two")
	phone.Holds("one", "re: one", "two", "re: two")
	equal(t, "the model's turns", len(w.model.Requests()), 2)
}

// flakyTunnel keeps one address in front of a chat that restarts, and can lose the responses to messages.
type flakyTunnel struct {
	chat   string
	target atomic.Pointer[url.URL]
	loses  atomic.Bool
	// busy refuses streams.
	busy atomic.Bool
	// alters adds a comment to a module that only other modules import.
	alters atomic.Bool
}

func tunnelTo(t *testing.T, desk chatDesk) *flakyTunnel {
	tunnel := new(flakyTunnel)
	tunnel.leadTo(desk)
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", tunnel.target.Load().Host },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case tunnel.busy.Load() && strings.HasSuffix(r.URL.Path, "/stream"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case tunnel.loses.Load() && r.Method == http.MethodPost:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
		case tunnel.alters.Load() && strings.Contains(r.URL.Path, "/assets/kept-"):
			file := httptest.NewRecorder()
			proxy.ServeHTTP(file, r)
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, file.Body, "// altered")
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	tunnel.chat = server.URL + tunnel.target.Load().Path
	return tunnel
}

func (f *flakyTunnel) leadTo(desk chatDesk) {
	target, err := url.Parse(desk.chat)
	check(desk.t, err)
	f.target.Store(target)
}

func TestTheChatOutlastsAReloadARestartAndALostResponse(t *testing.T) {
	t.Parallel()
	reply := make(chan struct{})
	w := newWorld(t, model.Waits(reply).Says("re: one").Answers(parrots))
	desk := w.OpenChat(true)
	tunnel := tunnelTo(t, desk)
	tab := openPage(t, tunnel.chat).Submit("one").Sees("A reply is being written").Type("tw").Reload().HasDraft("tw").Sees("A reply is being written")
	close(reply)
	tab.Holds("one", "re: one").Lacks("A reply is being written")

	desk.Signal(syscall.SIGTERM)
	<-desk.ended
	tab.Sees("Reconnecting").Submit("o").Sees("Not sent")
	tunnel.busy.Store(true)
	tunnel.loses.Store(true)
	tunnel.leadTo(w.OpenChat(true))
	tab.Click("Try again").Sees("Not sent").Reload().Sees("This may not have been sent", "The chat is busy")
	tunnel.loses.Store(false)
	tab.Click("Try again").Sees("Sent")
	tunnel.busy.Store(false)

	tab.Holds("one", "re: one", "two", "re: two").Sees("Online").Lacks("busy")
	equal(t, "the messages", len(only[transcript.User](w.Journal(w.Sessions()[0]))), 2)
}

func TestTheChatDoesNotRunAnImportThatWasAlteredOnTheWay(t *testing.T) {
	t.Parallel()
	tunnel := tunnelTo(t, newWorld(t, model.Script{}).OpenChat(true))
	tunnel.alters.Store(true)
	tab := openPage(t, tunnel.chat).Sees("could not be loaded", "Connecting")
	tunnel.alters.Store(false)
	tab.Reload().Sees("Online").Lacks("could not be loaded")
}

func TestTheOwnersPageApprovesACallInAVisitorsSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "echo stock"}).Says("We have it."))
	desk := w.OpenChat(true, "[profiles.guest]", `tools = ["shell"]`)
	visitor := openPage(t, desk.chat).Submit("any left?").Holds("any left?")
	visitor.NewTab(desk.link).Sees("Needs you").Click("any left?").Sees("You can only watch it", "$ echo stock").Click("Allow once")
	visitor.Front().Holds("any left?", "We have it.")
}

func TestTheOwnersPageStopsAVisitorsTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Let me think").Answers(parrots))
	desk := w.OpenChat(true)
	visitor := openPage(t, desk.chat).Submit("first").Submit("second").Holds("first", "second")
	openPage(t, desk.link).Click("first").Sees("You can only watch it", "Let me think").Click("Stop").
		Sees("re: second", "Done").Counts("#watching button:not([hidden])", 1)
	visitor.Sees("was interrupted", "re: second")
}

func TestANewConversationTakesEveryTabAlongThroughTheGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(parrots))
	desk := w.OpenChat(false, "max_streams_per_visitor = 2")
	w.Run("guest", "gate", "support", "on")
	entry := regexp.MustCompile(`\?tai_entry=\S+`).FindString(w.Run("guest", "code", "new", "support").Stdout.String())
	first := openPage(t, desk.chat+entry).Submit("one").Holds("one", "re: one")

	last := first
	for range 3 {
		last = last.NewTab(desk.chat).Holds("one", "re: one")
	}
	last.Click("New conversation").Click("Start").Sees("Ask for a new one").Click("Cancel").Holds("one", "re: one")
	first.Front().Click("New conversation").Click("Start").Sees("How can we help?").Submit("two").Holds("two", "re: two")
	last.Front().Holds("two", "re: two")
}

func TestALostSessionReopensTheChatOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(parrots))
	desk := w.OpenChat(true)
	tab := openPage(t, desk.chat).Submit("one").Holds("one", "re: one")
	// The reload drops a late response to that message, which would set the cookie again.
	tab.Reload().Holds("one", "re: one").command("Network.clearBrowserCookies", args{})
	tab.Submit("two").Sees("This may not have been sent").Click("Try again").Holds("two", "re: two")

	// A browser drops a secure cookie that comes over plain http.
	tab.NewTab(strings.Replace(desk.chat, "127.0.0.1", plainHost, 1)).Sees("could not keep your session").
		Has(`performance.getEntriesByType("navigation")[0].type`, "reload")
}

func TestTheChatSaysPlainlyWhatItRefuses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Read."))
	desk := w.OpenChat(true, "turns_per_minute = 1", "max_body_bytes = 20000")
	tab := openPage(t, desk.chat).insert(strings.Repeat("é", 8001)).Type(kb.Enter).Sees("Too long to send: 8,001 of 8,000").Holds()
	tab.Type(kb.Backspace+kb.Enter).Holds(strings.Repeat("é", 8000), "Read.")
	tab.Submit("more").Sees("Please wait a minute", "Try again")
	tab.NewTab(desk.chat).insert(strings.Repeat("😀", 8000)).Type(kb.Enter).Sees("Please shorten it").Lacks("Try again")

	openPage(t, desk.chat+"-typo").Submit("hello").Sees("This chat is not available")
}

func TestTheChatKeepsTextAsTextAndHasNothingSeriousForAxe(t *testing.T) {
	t.Parallel()
	const reply = "**Hi**, <i>see</i> https://example.com/a_(b), [the docs](https://example.com/docs) or [this](javascript:void).\nRun `go vet`:\n\n" +
		"```go\n// A line that is much too long for a narrow screen, and so has to scroll **sideways**.\n```\nDone."
	w := newWorld(t, model.Says(reply).Calls("ask_user", formOfEveryWidget).Hangs(""))
	desk := w.OpenChat(true, `page_title = "Acme <support>"`, "max_body_bytes = 1024")
	tab := openPage(t, desk.chat).WithAxe().Sees("Acme <support>", "How can we help?").IsAccessible("an empty chat")

	tab.Composer().Type("<b>one</b>").PressShift(kb.Enter).Submit("**two** (http://example.com/x)").
		Sees("<b>one</b>\n**two**", "Hi, <i>see</i>", "[this](javascript:void).\nRun go vet:", "**sideways**").
		Has(`[...document.querySelectorAll(".words *")].map((e) => e.href ?? e.localName).join(" ")`,
			"http://example.com/x strong https://example.com/a_(b) https://example.com/docs code pre")
	tab.Submit("go on").Click("Answer").Sees("Port is required").IsAccessible("a form")
	tab.Click("Port").Type("80"+kb.Enter).Sees("Port: 80").insert(strings.Repeat("long ", 300)).Type(kb.Enter).Sees("Not sent", "A reply is being written").IsAccessible("a failed message")
	tab.Click("New conversation").IsAccessible("a dialog")
	openPage(t, desk.link).WithAxe().Click("<b>one").Sees("You can only watch it").IsAccessible("the owner's view")
}
