//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

// writesWhatIsNamed answers the prompt "write NAME" with that call and then "Tried NAME.", and any other with "Noted."
func writesWhatIsNamed(r modeltest.Request) modeltest.Step {
	var name string
	for _, message := range r.Messages {
		if message.Role == "user" {
			line, _, _ := strings.Cut(message.Text, "\n")
			_, name, _ = strings.Cut(line, "write ")
		}
	}
	switch {
	case name == "":
		return modeltest.Step{Text: "Noted."}
	case r.Last().Role == "tool":
		return modeltest.Step{Text: "Tried " + name + "."}
	}
	return modeltest.Step{Calls: []modeltest.Call{callOf("write", args{"path": name, "content": "x"})}}
}

const allowsEdits = "[permissions]\nallow = ['edit']\n"

func TestAChoiceInOneSessionLeavesOneInTheBackgroundAlone(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	w := newWorld(t, modeltest.Waits(gate).Says("First.").Answers(writesWhatIsNamed))
	w.Configure(allowsEdits)
	term := w.StartTUI("--profile", "reviewer", "look").Sees("Working").Type("write a").Press("Tab").Sees("ueued")
	first := w.Sessions()[0]
	term.Submit("/new").Sees("goes on in the background").Submit("/profile build").Sees("From here on: profile build")
	term.Submit("/model compat/other").Sees("From here on: model compat/other")
	close(gate)
	waitForText(t, func() string { return w.Run("sessions", "show", first).Stdout.String() }, "Tried a.")
	equal(t, "that the reviewer wrote", w.HasFile("a"), false)
	equal(t, "its model", w.model.LastRequest().Model, "scripted")

	term.Submit("write b").Sees("Tried b.")
	equal(t, "that the other session wrote", w.HasFile("b"), true)
}

func TestEachSessionOfATerminalKeepsItsOwnSetting(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Answers(writesWhatIsNamed))
	term := w.StartTUI("--profile", "build", "apples").SeesIdle("Noted.").Submit("/profile reviewer").Sees("reviewer · ")
	term.Press("BTab", "BTab").Sees("[plan").Submit("/new")
	omits(t, term.ScreenWith("Say what you want", "[ask]", "scripted"), "reviewer · ")
	term.Press("BTab").Sees("[accept edits]").Submit("/sessions").Submit("apples").Sees("Noted.", "[plan", "reviewer · ")
	term.Submit("/fork").Sees("This is a fork", "[plan", "reviewer · ").Quit()
	equal(t, "the sessions, of which the empty one is gone", len(w.Sessions()), 2)
}

func TestPlanModeOutlastsTheProcess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Answers(writesWhatIsNamed))
	w.StartTUI("hello").Sees("Noted.").Press("BTab", "BTab").Sees("[plan").Quit()
	sent := w.Run("send", "-c", "--yes", "write a")
	equal(t, "that the script wrote", w.HasFile("a"), false)
	sent.Prints("plan mode", "Shift+Tab")

	w.StartTUI("-c").Sees("Tried a.", "[plan").Press("BTab").Sees("[auto]").Press("BTab").Sees("[ask]").Quit()
	w.Run("send", "-c", "--yes", "write b")
	equal(t, "that the script wrote once planning was over", w.HasFile("b"), true)
}

func TestPlanModeIsKeptWithADraftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{})
	w.StartTUI().Press("BTab", "BTab").Type("half a thought").Sees("[plan", "half a thought").Close()
	screen := w.StartTUI("-c").ScreenWith("half a thought", "compat/scripted")
	equal(t, "that it plans", strings.Contains(screen, "[plan"), true)
}

func TestASessionKeepsTheProfileThatItBeganWith(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Answers(writesWhatIsNamed))
	canWrite := func() bool { return slices.Contains(w.model.LastRequest().Tools, "write") }
	w.Run("send", "--profile", "reviewer", "look")
	sent := w.Run("send", "-c", "again")
	equal(t, "that it can write when continued", canWrite(), false)
	sent.Prints("profile reviewer")
	w.Run("send", "-c", "--profile", "build", "once")
	equal(t, "that it can write under the flag", canWrite(), true)
	w.Run("send", "-c", "again")
	equal(t, "that it can write after the flag", canWrite(), false)

	w.Configure("profile = 'reviewer'\n[profiles.reviewer]\nmodel = 'compat/critic'\n")
	w.Run("send", "look")
	w.Run("send", "-c", "again")
	equal(t, "the model, where AGENT_MODEL beats the default profile's", w.model.LastRequest().Model, "scripted")
	w.Configure("")
	w.Run("send", "-c", "again")
	equal(t, "that it can write once the default has changed", canWrite(), false)
}

func TestPlanModeBeatsAnApprovalThatWasAlreadyOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Answers(writesWhatIsNamed))
	w.StartTUI("write a").Approval().Press("BTab", "BTab").Approval("[plan").Allow().Sees("Tried a.")
	equal(t, "that the edit went through", w.HasFile("a"), false)
}

func TestAnImportSaysWhatItAllowsAndDoesNotAcceptEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", args{"command": "touch ran"}).Says("Ran.").Answers(writesWhatIsNamed))
	w.StartTUI("go").Approval().AllowForSession().Sees("Ran.").Press("BTab").Sees("[accept edits]").Quit()
	original := w.Sessions()[0]
	w.Run("sessions", "backup", original, "copy.db")
	imported := w.Run("sessions", "import", "copy.db")
	equal(t, "that the import names the rule", strings.Contains(imported.Stderr.String(), "shell(touch ran)"), true)
	w.StartTUI("--session", imported.Line()).Sees("Ran.", "[ask]").Quit()
}

func TestAScriptDoesNotInheritAcceptingEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("Hello.").Answers(writesWhatIsNamed))
	w.StartTUI("hi").Sees("Hello.").Press("BTab").Sees("[accept edits]").Quit()
	equal(t, "the script's run", w.Start("send", "--json", "-c", "write a").Exits(3).Result().Status, transcript.Blocked)
	w.StartTUI("-c").Sees("Hello.", "[accept edits]").Quit()
}

func TestASessionOfTheFirstReleaseIsNoWiderWhenContinued(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("Hello.").Calls("shell", args{"command": "git log --output=a"}).And("shell", args{"command": "git log"}).Says("Done.").
		Answers(writesWhatIsNamed))
	w.commitAFile()
	id := w.NewSession("hello")
	record := func(bodies ...transcript.Body) {
		journal, err := store.New(w.home, w.dir).Open(id)
		check(t, err)
		for _, body := range bodies {
			_, err := journal.Append(body)
			check(t, err)
		}
		check(t, journal.Close())
	}
	record(transcript.Decision{ID: "d", Choice: transcript.AllowSession, Grants: []string{"shell(git log *)"}})
	results := only[transcript.ToolResult](w.Start("send", "-c", "--json", "go").Exits(3).Events())
	equal(t, "the calls", [2]transcript.State{results[0].State, results[1].State}, [2]transcript.State{transcript.CallBlocked, transcript.CallOK})

	record(transcript.User{ID: "m", Text: "plan it", Planning: true}, transcript.Result{Status: transcript.Completed, MessageID: "m"})
	w.Run("send", "-c", "--yes", "write b")
	equal(t, "that a session which was planning wrote", w.HasFile("b"), false)
}

func TestSalvageLeavesASessionNoWiderThanItWas(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		begin   func(*world)
		damaged string
	}{
		"the message with its profile": {func(w *world) { w.Run("send", "--profile", "reviewer", "ZZlook") }, `"text":"ZZl`},
		"the choice of plan mode": {func(w *world) {
			w.StartTUI("hi").Sees("Noted.").Press("BTab").Sees("[accept edits]").Press("BTab").Sees("[plan").Quit()
		}, `"mode":"plan`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, modeltest.Answers(writesWhatIsNamed))
			c.begin(w)
			id := w.Sessions()[0]
			spoil(t, w.SessionFile(id), flipping(c.damaged))
			salvaged := w.Run("sessions", "salvage", id).Prints("starts in plan mode").Line()
			w.Run("send", "--session", salvaged, "--yes", "write a").Prints("Tried a.")
			equal(t, "that it wrote", w.HasFile("a"), false)
		})
	}
}
