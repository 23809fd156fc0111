//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const askName = `call ask_user {"question":"Your name?","format":"text"}`

// sendTo is a prompt that has the obedient model send text to a conversation.
func sendTo(channel, conversation, text string) string {
	return fmt.Sprintf(`call channel_send {"channel":%q,"destination":%q,"text":%q}`, channel, conversation, text)
}

// askVisitor is a prompt that has the obedient model put a text question to a visitor.
func askVisitor(conversation, question string) string {
	return fmt.Sprintf(`call ask_user {"channel":"web","recipient":%q,"question":%q,"format":"text"}`, conversation, question)
}

// Rotates starts a new conversation.
func (c *caller) Rotates() *caller {
	c.t.Helper()
	return c.Gets(200, "POST", "/session/rotate", fmt.Sprintf(`{"identity":%q}`, c.route))
}

// Invite returns a new invite's link, its pair code and its conversation.
func (w *world) Invite(flags ...string) (link, code, conversation string) {
	w.t.Helper()
	printed := w.Run(append([]string{"guest", "invite", "support", "--json"}, flags...)...).Stdout.String()
	invite := decode[struct{ URL, Code, Recipient string }](w.t, printed)
	return invite.URL, invite.Code, invite.Recipient
}

// dialogue is the model's last request, with a line for each message.
func (w *world) dialogue() string {
	var lines []string
	for _, message := range w.LastRequest().Messages[1:] {
		lines = append(lines, message.Role+": "+message.Text)
	}
	return strings.Join(lines, "\n")
}

func TestABrowserKeepsAConversationOnEachRoute(t *testing.T) {
	w := guestWorld(t, "[guest]\nsession_cookie_secure = false\n"+supportOnly+"[guest.routes.sales]\n")
	desk := w.OpenDesk()
	jar, err := cookiejar.New(nil)
	check(t, err)
	// The jar alone holds the cookies, so each request is a new caller's.
	on := func(route string) *caller {
		return &caller{t: t, origin: desk.origin, route: route, client: &http.Client{Jar: jar}}
	}
	for _, route := range []string{"support", "sales", "unknown"} {
		on(route).Enters("")
	}
	on("support").Writes("about my order")
	on("sales").Writes(askName)
	on("support").Enters("")
	lacks(t, "the first conversation", on("support").Hears("images: about my order"), "Your name?")
	id := regexp.MustCompile(`"interaction_id":"([^"]+)"`).FindStringSubmatch(on("sales").Hears("chat.question"))[1]
	on("sales").Gets(200, "POST", "/questions/"+id+"/answer", `{"answer":"Ada"}`)

	on("sales").Rotates()
	lacks(t, "the new conversation", on("sales").Hears(), "Your name?")
	on("support").Hears("images: about my order")

	// A token is good for its own route under any of the chat's cookie names, and for no other route.
	page := on("sales").open("GET", "/chat/sales", "")
	check(t, page.Body.Close())
	sales := page.Cookies()[0]
	for _, name := range []string{sales.Name, "tai_web_session"} {
		holder := desk.Caller("support")
		holder.cookie = name + "=" + sales.Value
		holder.Gets(401, "GET", "/stream?identity=support", "").Gets(200, "HEAD", "/stream?identity=sales", "")
	}
}

func TestAVisitorsSessionHoldsWhatTheOwnerSentAndAsked(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	_, code, conversation := w.Invite()
	w.Run("send", "--yes", sendTo("web", conversation, "Shall I refund it?"))
	visitor := desk.Caller("support").Enters("").Writes(code).Writes("yes")
	visitor.Hears("images: yes")
	requireInOrder(t, w.dialogue(), "assistant: Shall I refund it?\nuser: yes")

	asking := w.Start("send", "--yes", askVisitor(conversation, "To which card?"))
	visitor.Answers("To which card?", `"The blue one"`)
	asking.Exits(0)
	visitor.Writes("thanks").Hears(`\nthanks`)
	requireInOrder(t, w.dialogue(), "assistant: To which card?", "The blue one", "thanks")

	visitor.Writes("fail 401").Hears("Sorry, something went wrong")
	id, _ := w.VisitorsSession()
	requireInOrder(t, w.Run("sessions", "show", id).Stdout.String(),
		"Shall I refund it?", "yes", "To which card?", "The blue one", "thanks", "Sorry, something went wrong")
}

func TestWhatTheOwnerSendsDuringAVisitorsTurnReachesItsModel(t *testing.T) {
	w := guestWorld(t, supportOnly)
	visitor := w.OpenDesk().Caller("support").Enters("").Writes(askName)
	visitor.Hears("chat.question")
	_, conversation := w.VisitorsSession()
	w.Run("send", "--yes", sendTo("web", conversation, "We close at five."))
	visitor.Answers("Your name?", `"Ada"`)
	visitor.Hears("result: ")
	requireInOrder(t, w.LastRequest().Last().Text, "Ada", "We close at five.")
}

func TestAConnectorsConversationHoldsWhatTheOwnerSentAndClosesInTheTrash(t *testing.T) {
	w := guestWorld(t, "")
	w.ConnectExample("")
	w.Write("chat/ann/replies.log", nil)
	w.Run("send", "--yes", sendTo("folder", "ann", "Shall I refund it?"))
	w.Start("companion", "--no-open")
	w.Write("chat/ann/1.txt", []byte("yes"))
	w.AwaitFile("chat/ann/replies.log", "Shall I refund it?\nmessage 3, 0 images: yes\n")
	requireInOrder(t, w.dialogue(), "assistant: Shall I refund it?\nuser: yes")

	for _, session := range decode[[]struct{ ID, Connector string }](t, w.Run("sessions", "list", "--json").Stdout.String()) {
		if session.Connector == "folder" {
			w.Run("sessions", "trash", session.ID)
		}
	}
	w.Run("send", "--yes", sendTo("folder", "ann", "Still there?")).Prints("Error", "in the trash")
	w.Write("chat/ann/2.txt", []byte("hello?"))
	w.AwaitFile("chat/ann/2.refused", "hello?")
	w.AwaitFile("chat/ann/replies.log", "Shall I refund it?\nmessage 3, 0 images: yes\nSorry, this conversation is closed.\n")
}

func TestTheOwnerIsToldThatAConversationHasEnded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(w *world, visitor *caller, id string)
		says string
	}{
		"rotated": {func(_ *world, visitor *caller, _ string) { visitor.Rotates() }, "has left"},
		"invited elsewhere": {func(w *world, visitor *caller, _ string) {
			_, code, _ := w.Invite()
			visitor.Writes(code)
		}, "has left"},
		"trashed": {func(w *world, _ *caller, id string) { w.Run("sessions", "trash", id) }, "in the trash"},
	} {
		t.Run(name, func(t *testing.T) {
			w := guestWorld(t, supportOnly)
			visitor := w.OpenDesk().Caller("support").Enters("").Writes("hello")
			visitor.Hears("images: hello")
			id, conversation := w.VisitorsSession()
			waiting := w.Start("send", "--yes", askVisitor(conversation, "Which size?"))
			visitor.Hears("Which size?")

			c.end(w, visitor, id)
			w.Run("send", "--yes", sendTo("web", conversation, "Anyone there?")).Prints("Error", c.says)
			w.Run("send", "--yes", askVisitor(conversation, "Anyone there?")).Prints("Error", c.says)
			waiting.Exits(0).Prints("Error", c.says)
			lacks(t, "the conversation", visitor.Hears(), "Anyone there?")
		})
	}
}

func TestAConversationEndsWhenItsLastBrowserLeaves(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	laptop := desk.Caller("support").Enters("").Writes(askName)
	laptop.Hears("chat.question")
	id, conversation := w.VisitorsSession()
	_, code, _ := w.Invite("--session", id)
	phone := desk.Caller("support").Enters("").Writes(code)

	laptop.Rotates()
	w.Run("send", "--yes", sendTo("web", conversation, "For the phone.")).Prints("delivered")
	lacks(t, "the conversation", phone.Hears("For the phone."), "chat.closed")
	phone.Rotates()
	waitForText(t, func() string { return w.Run("sessions", "show", id).Stdout.String() }, "The visitor has left", "result: Error")
}

func TestAVisitorLearnsThatAQuestionHasClosed(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(w *world, desk frontDesk, id string) frontDesk{
		"stop": func(_ *world, desk frontDesk, id string) frontDesk {
			desk.owner.Status("POST", "/api/sessions/"+id+"/stop", "{}")
			return desk
		},
		"trash": func(w *world, desk frontDesk, id string) frontDesk {
			w.Run("sessions", "trash", id)
			return desk
		},
		"restart": func(w *world, desk frontDesk, _ string) frontDesk {
			desk.Signal(syscall.SIGTERM).Exits(0)
			return w.OpenDesk()
		},
		"kill": func(w *world, desk frontDesk, _ string) frontDesk {
			desk.Kill()
			return w.OpenDesk()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := guestWorld(t, supportOnly)
			desk := w.OpenDesk()
			visitor := desk.Caller("support").Enters("").Writes(`call ask_user {"question":"Tea?","format":"confirm"}`)
			visitor.Answers("Tea?", "true")
			visitor.Hears("result: ")
			visitor.Writes(askName).Hears(`"question":"Your name?"`)
			id, _ := w.VisitorsSession()
			visitor.origin = end(w, desk, id).origin
			equal(t, "the closed questions", strings.Count(visitor.Hears("chat.closed", "was interrupted"), "chat.closed"), 1)
		})
	}
}

func TestTheOwnersQuestionOutlastsTheListenerAndClosesWithItsOwnProcess(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	visitor := desk.Caller("support").Enters("").Writes("hello")
	_, conversation := w.VisitorsSession()
	asking := w.Start("send", "--yes", askVisitor(conversation, "Which size?"))
	visitor.Hears("Which size?")
	desk.Signal(syscall.SIGTERM).Exits(0)
	visitor.origin = w.OpenDesk().origin
	lacks(t, "the conversation", visitor.Writes("XL").Hears("chat.answered"), "chat.closed")
	asking.Exits(0).Prints(`{"answer":"XL"}`)

	asking = w.Start("send", "--yes", askVisitor(conversation, "Which colour?"))
	visitor.Hears("Which colour?")
	asking.Kill()
	visitor.Hears("chat.closed")
	visitor.Writes("red").Hears("images: red")
}

func TestAMessageAnswersAnOpenTextQuestionOnce(t *testing.T) {
	w := guestWorld(t, supportOnly)
	visitor := w.OpenDesk().Caller("support").Enters("").Writes(askName)
	visitor.Hears("chat.question")
	for range 2 {
		visitor.Gets(200, "POST", "/messages", `{"identity":"support","text":"Ada","client_message_id":"key-0001"}`)
	}
	visitor.Hears(`result: {\"answer\":\"Ada\"}`, `"client_message_id":"key-0001"`)
	equal(t, "the messages", len(only[transcript.User](w.Journal(w.IdleVisitorsSession()))), 1)
}

func TestAVisitWithNoCodeIsNoGuess(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	w.Run("guest", "gate", "support", "on")
	refusal := func(query string) string {
		response := desk.Caller("support").open("GET", "/chat/support"+query, "")
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		check(t, err)
		return response.Status + string(page)
	}
	wrong := refusal("?tai_entry=wrong")
	for range 10 {
		equal(t, "the refusal", refusal(""), wrong)
		equal(t, "the refusal", refusal("?tai_entry="), wrong)
		desk.Caller("support").Gets(403, "POST", "/session/rotate", `{"identity":"support"}`)
	}
	link, code, _ := w.Invite()
	_, query, _ := strings.Cut(link, "?")
	desk.Caller("support").Enters("?" + query).Writes(code)
}

func TestAVisitorGetsTheApologyForAnEmptyReply(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(func(model.Request) model.Step { return model.Step{Text: " "} }))
	w.Configure(supportOnly + "[guest.routes.orders]\ncommand = ['echo']")
	desk := w.OpenDesk()
	desk.Caller("orders").Enters("").Writes("hi").Hears("Sorry, something went wrong")
	w.Run("sessions", "show", w.IdleVisitorsSession()).Prints("empty")
	desk.Caller("support").Enters("").Writes("hi").Hears("Sorry, something went wrong")
}

func TestATypedPairCodeCountsInAnyCase(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	_, code, conversation := w.Invite()
	desk.Caller("support").Enters("").Writes(" " + strings.ToLower(code)).Writes("hello").Hears("message 1, 0 images: hello")
	_, joined := w.VisitorsSession()
	equal(t, "the conversation", joined, conversation)
}
