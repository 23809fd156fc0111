//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	model "agent/internal/model/modeltest"
)

// visits opens a link in this tab.
func (p *page) visits(url string) *page {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, chromedp.Navigate(url)))
	return p
}

func TestTheChatIsStillThereAfterAMistypedLink(t *testing.T) {
	t.Parallel()
	desk := newWorld(t, model.Answers(parrots)).OpenChat(true)
	tab := openPage(t, desk.chat).Submit("one").Holds("one", "re: one")
	tab.visits(desk.chat+"s").Sees("How can we help?").visits(desk.chat).Holds("one", "re: one")
}

func TestTheMainBoxAnswersATextQuestion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "Your name?"}).Says("Thank you."))
	tab := openPage(t, w.OpenChat(true).chat).Submit("hi").Sees("Your name?").Submit("Ada")
	tab.Holds("hi", "Your name?", "Ada", "Thank you.").Reload().Holds("hi", "Your name?", "Ada", "Thank you.")
}

func TestAQuestionThatIsStoppedShowsAsClosedAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	form := args{"type": "object", "properties": args{"street": args{"type": "string", "title": "Street"}}}
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "Your name?"}).
		Calls("ask_user", args{"format": "form", "question": "Where to?", "schema": form}))
	desk := w.OpenChat(true)
	tab := openPage(t, desk.chat).Submit("hi").Click("Your answer").Type("Ada Love").
		Reload().Has(`document.querySelector(".asking textarea")?.value`, "Ada Love")
	id, _ := w.VisitorsSession()
	desk.owner.Status("POST", "/api/sessions/"+id+"/stop", "{}")
	tab.Sees("no longer open", "was interrupted").Counts(".asking", 0).HasDraft("Ada Love")

	tab.Submit("lace").Click("Street").Type("12 Hill Road")
	desk.owner.Status("POST", "/api/sessions/"+id+"/stop", "{}")
	tab.Counts(".asking", 0).Sees("12 Hill Road").Reload().Sees("Where to?", "no longer open").Counts(".asking", 0)
}

func TestATrashedConversationSaysThatItIsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(parrots))
	tab := openPage(t, w.OpenChat(true).chat).Submit("one").Holds("one", "re: one")
	w.Run("sessions", "trash", w.Sessions()[0])
	tab.Submit("two").Sees("This conversation is closed", "re: one").Lacks("Check the link")
	tab.Click("New conversation").Click("Start").Holds().HasDraft("two")
}

func TestAnInviteAsksBeforeItReplacesAConversation(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(parrots))
	desk := w.OpenChat(true)
	link, _, _ := w.Invite()
	tab := openPage(t, desk.chat).Submit("one").Holds("one", "re: one")
	tab.visits(link).Sees("Join another conversation?").Click("Cancel").Holds("one", "re: one").Has("location.search", "")
	tab.visits(link).Click("Join").Sees("You have joined").Holds().Submit("two").Holds("two", "re: two")

	// Whoever has used a link comes back by it, with no question.
	tab.visits(link).Sees("You have joined").Holds("two", "re: two").Counts("dialog", 0)
	_, code, _ := w.Invite()
	tab.Submit(strings.ToLower(code)).Click("Join").Holds()

	tab.visits(link).Sees("This invitation link no longer works").Holds().Lacks("LINK-").Counts("dialog", 0)
	tab.Reload().Sees("Online").Holds().Lacks("no longer works")
}

func TestEveryPageOfTheGuestPortHasTheProductsLook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "external", "question": "Sign", "url": "https://sign.example/"}).Says("Signed."))
	desk := w.OpenChat(true)
	const look = `[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).fontFamily]`
	tab := openPage(t, desk.chat).Submit("hi").Counts(".asking a", 1)
	want, callback := tab.Value(look), tab.Value(`new URL(document.querySelector(".asking a").href).searchParams.get("callback_url")`)

	tab.visits(callback).Sees("Your answer has arrived").Has(look, want)
	for _, link := range []string{callback, desk.origin + "/", desk.chat + "/more", desk.origin + doorsPath + "/messages"} {
		tab.visits(link).Sees("Sorry").Has(look, want)
	}
	tab.visits(desk.chat + "/").Sees("Signed.")
	w.Run("guest", "gate", "support", "on")
	tab.command("Network.clearBrowserCookies", args{}).visits(desk.chat).Sees("does not open the chat").Has(look, want)
}

func TestAQuestionThatIsOpenForDaysShowsTheDate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "confirm", "question": "Tea?", "timeout_seconds": 3 * 24 * 3600}))
	tab := openPage(t, w.OpenChat(true).chat).Submit("hi").Sees("Open until")
	tab.Has(`document.querySelector(".asking .heading").textContent.includes(new Date(Date.now() + 3 * 864e5).toLocaleString(undefined, {month: "short"}))`, "true")
}

func TestTheFieldForADenialsMessageLooksLikeTheOtherFields(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "echo stock"}))
	desk := w.OpenChat(true, "[profiles.guest]", `tools = ["shell"]`)
	desk.Caller("support").Enters("").Writes("any left?")
	openPage(t, desk.link).Click("any left?").Sees("$ echo stock").
		Has(`getComputedStyle(document.querySelector(".approving input")).fontFamily === getComputedStyle(document.body).fontFamily`, "true")
}

func TestADoubleClickAnswersOneOfAVisitorsQuestions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "confirm", "question": "Tea?"}).
		Calls("ask_user", args{"format": "confirm", "question": "Sugar?"}).Says("Here you are."))
	tab := openPage(t, w.OpenChat(true).chat).Submit("hi").Click("Yes").Sees("Sugar?")
	secondClick := `new MouseEvent("click", {bubbles: true, cancelable: true, detail: 2})`
	equal(t, "whether the second click goes ahead", tab.Value(control("Yes")+".dispatchEvent("+secondClick+")"), "false")
	tab.Click("No").Holds("hi", "Tea?", "Yes", "Sugar?", "No", "Here you are.")
}

func TestARefusedMessageDoesNotFollowAVisitorIntoAnotherConversation(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(parrots))
	tab := openPage(t, w.OpenChat(true).chat).Submit("one").Holds("one", "re: one")
	w.Run("sessions", "trash", w.Sessions()[0])
	tab.Submit("two").Sees("This conversation is closed")
	_, code, _ := w.Invite()
	tab.Submit(code).Click("Join").Sees("You have joined").Holds().HasDraft("two")
}
