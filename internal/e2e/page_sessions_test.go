//go:build unix

package e2e

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestThePageMakesRenamesTrashesRestoresAndPurgesSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	first := w.NewSession("First")
	const renamed = "<i>Charts</i>"

	tab := w.OpenCompanion().Sees("re: First").Click("New session").Sees("Nothing here yet").Submit("Second").Sees("re: Second").Has(`document.getElementById("status").textContent`, "Done")
	tab.Click("Rename Second").Type(renamed+kb.Enter).Has(`document.querySelector("h1").textContent`, renamed)
	w.Run("sessions", "list").Prints(renamed)

	tab.Click("Move " + renamed).Sees("re: First").Lacks(renamed)
	w.Lists(first)
	tab.Click("Trash").Click("Restore " + renamed).Sees("The trash is empty").Click("Trash").Click(renamed).Sees("re: Second")

	tab.Click("Move " + renamed).Sees("re: First").Click("Trash")
	tab.Click("Delete "+renamed).Sees("cannot be undone").Focused("Cancel").Type(kb.Enter).Counts("dialog", 0)
	equal(t, "the number of sessions in the trash", len(w.Sessions("--trash")), 1)
	tab.Click("Delete " + renamed).Click("Delete for ever").Sees("The trash is empty")
	equal(t, "the number of sessions in the trash", len(w.Sessions("--trash")), 0)
}

func TestThePageFollowsWhatOthersDoToSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	tab := w.OpenCompanion().Sees("No sessions yet", "Nothing here yet")
	id := w.NewSession("Scripted")
	w.DeliverPicture(id, "plot.png", 11)
	tab.Sees("re: Scripted").DecodesImages("11")

	w.Run("sessions", "trash", id)
	tab.Sees("This session cannot be shown", "trash").DecodesImages("")
	w.Run("sessions", "restore", id)
	tab.Sees("re: Scripted").DecodesImages("11")

	term := w.StartTUI().Submit("Typed").Sees("re: Typed")
	tab.Sees("In a terminal").Click("Typed").Sees("re: Typed").Submit("from the page")
	term.Sees("re: from the page")
}

func TestThePageWithAWrongTokenSaysWhatToDoAndTakesANewLink(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("Private")
	link := w.Start("companion", "--no-open").Line()
	_, fragment, _ := strings.Cut(link, "#")

	tab := openPage(t, link+"wrong").Sees("This link has expired", "Ctrl+O", "agent companion").Lacks("Private")
	tab.Value(`location.hash = "` + fragment + `"`)
	tab.Sees("re: Private").Lacks("expired")
}

func TestTheNarrowPagesDrawerWorksByKeyboard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("First")
	w.NewSession("Second")
	tab := w.OpenCompanion().Screen(380, "light").Sees("re: Second").Lacks("First").Composer()
	// The page learns of its new width with the next frame, and closes the drawer then.
	tab.Has("new Promise(requestAnimationFrame).then(() => innerWidth)", "380")

	tab.PressShift(kb.Tab).PressShift(kb.Tab).PressShift(kb.Tab).Focused("Changes").PressShift(kb.Tab).Focused("Sessions")
	tab.Type(kb.Enter).Sees("First").Type(kb.Escape).Lacks("First").Focused("Sessions")
	tab.Type(kb.Enter + kb.Tab + kb.Tab + kb.ArrowDown).Focused("First").Type(kb.Enter).Sees("re: First").Lacks("Second").Focused("Message")
}

func TestBackAndForwardMoveBetweenSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("First")
	w.NewSession("Second")
	tab := w.OpenCompanion().Sees("re: Second").Click("First").Sees("re: First").Click("First").Click("New session").Sees("Nothing here yet")

	tab.Value("history.back()")
	tab.Sees("re: First").Value("history.back()")
	tab.Sees("re: Second").Lacks("re: First").Value("history.forward()")
	tab.Sees("re: First").Reload().Sees("re: First")
}

func TestAnEventStreamEndsWhenItsSessionIsTrashed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	idle := w.NewSession("Idle")
	w.StartTUI().Submit("Owned").Sees("re: Owned")
	client := newAPI(t, w.Run("companion", "--no-open").Line())

	for _, id := range []string{w.Sessions()[0], idle} {
		var ended atomic.Int32
		for _, query := range []string{"", "?view=entries"} {
			response := client.Open("GET", "/api/sessions/"+id+"/events"+query, "") //nolint:bodyclose // its reader closes it
			equal(t, "the status", response.StatusCode, 200)
			go func() {
				defer response.Body.Close()
				if _, err := io.Copy(io.Discard, response.Body); err == nil {
					ended.Add(1)
				}
			}()
		}
		w.Run("sessions", "trash", id)
		waitForText(t, func() string { return fmt.Sprint(ended.Load(), " have ended") }, "2 have ended")
		equal(t, "a new stream's status", client.Status("GET", "/api/sessions/"+id+"/events", ""), 404)
	}
}
