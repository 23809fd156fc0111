//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	model "agent/internal/model/modeltest"
)

// In is the same user in another folder, which it makes.
func (w *world) In(dir string) *world {
	w.t.Helper()
	check(w.t, os.MkdirAll(dir, 0o755))
	other := *w
	other.dir = dir
	return &other
}

func TestTheSessionsOfARenamedWorkspaceAreNamedAndAdopted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	before, after := filepath.Join(w.dir, "old name"), filepath.Join(w.dir, "new")
	old := w.In(before)
	first, second := old.Run("send", "--json", "--key", "k", "first").Result().SessionID, old.NewSession("second")
	check(t, os.Rename(before, after))
	w = w.In(after)

	advice := "agent sessions adopt '" + before + "'"
	w.Run("sessions", "list").Prints("2 sessions", advice)
	equal(t, "the list for scripts", w.Run("sessions", "list", "--json").Prints(advice).Line(), "[]")
	w.Run("doctor").Prints(first, second, advice, "2 whose workspace is gone")
	w.Start("send", "-c", "more").Exits(2).Prints(advice)
	w.Start("send", "--session", first, "more").Exits(2).Prints("agent sessions adopt " + first)
	w.StartTUI("-c").Sees("no earlier session", "adopt").Quit()

	w.Start("sessions", "adopt", "nosuch").Exits(2).Prints("nosuch")
	equal(t, "what was adopted", w.Run("sessions", "adopt", first).Stdout.String(), first+"\n")
	w.Run("sessions", "list").Prints("1 session ", advice)
	w.Run("sessions", "adopt", before).Prints(second)
	w.Lists(second, first)
	equal(t, "the retry's session", w.Run("send", "--json", "--key", "k", "first").Result().SessionID, first)
	w.Run("send", "-c", "more").Prints("re: more")
	equal(t, "the prompts", w.Prompts(second), "second|more")
	requireAbsent(t, w.Run("doctor").Stdout.String(), "gone")
}

func TestASessionInUseIsNotAdopted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.StartTUI("hello").Sees("re: hello")
	id := w.Sessions()[0]
	w.In(t.TempDir()).Start("sessions", "adopt", id).Exits(2).Prints("open in another terminal")
	w.Lists(id)
}

func TestASubfolderOffersTheRepositorysSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Once.").Says("Twice."))
	w.Git("init")
	id := w.NewSession("at the top")
	sub, nested := w.In(filepath.Join(w.dir, "a", "b")), w.In(filepath.Join(w.dir, "vendor"))
	nested.Git("init")

	sub.Run("sessions", "list").Prints(id, "at the top", w.dir)
	sub.Lists()
	requireAbsent(t, nested.Run("sessions", "list").Stdout.String(), id)
	sub.Start("send", "-c", "more").Exits(2).Prints(id, "-C "+w.dir)
	sub.InTerminal("-c").Sees("at the top", "Continue it").Submit("n").Sees("no earlier session here, so this is a new one").Quit()
	sub.InTerminal("-c").Sees("Continue it").Press("Enter").Sees("Once.").Submit("more").Sees("Twice.", "/help for keys").Quit()
	equal(t, "the prompts", w.Prompts(id), "at the top|more")
}

func TestAScriptDoesNotTakeOverTheTerminalsContinue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	older := w.NewSession("begun by a script")
	w.StartTUI("-c").Sees("re: begun by a script").Quit()
	w.StartTUI("my own work").Sees("re: my own work").Quit()

	w.Run("send", "--session", older, "a script again")
	nightly := w.NewSession("nightly")
	w.Run("send", "--deliver", "a parcel")
	equal(t, "the script's latest", w.Run("send", "-c", "--json", "more").Result().SessionID, nightly)
	w.StartTUI("-c").Sees("re: my own work", nightly).Quit()

	w.StartTUI("--session", nightly).Sees("re: nightly").Quit()
	w.NewSession("another night")
	w.StartTUI("-c").Sees("re: nightly")
}
