package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
)

// WithHome runs the binary in a mount namespace of its own, after a script that changes the data folder there.
func (w *world) WithHome(script string) cramped {
	w.t.Helper()
	unshare := []string{need.Program(w.t, "unshare"), "-rm"}
	if output, err := exec.Command(unshare[0], "-rm", "true").CombinedOutput(); err != nil {
		w.t.Skipf("this test needs a mount namespace: %v: %s", err, output)
	}
	return cramped{w, slices.Concat(unshare, []string{"sh", "-ec", script + `; exec "$@"`, "sh"})}
}

func TestReadingNeedsNoWriteToTheDataFolder(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"read-only": `mount --bind "$AGENT_HOME" "$AGENT_HOME"; mount -o remount,bind,ro "$AGENT_HOME"`,
		"full": `cp -a "$AGENT_HOME/sessions" kept; mount -t tmpfs -o size=2m tmpfs "$AGENT_HOME"; cp -a --sparse=always kept "$AGENT_HOME/sessions"; rm -r kept
			cat /dev/zero > "$AGENT_HOME/filler" 2>/dev/null || true`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Says("re: hello").Hangs("Half a thought"))
			disk, id := w.WithHome(script), w.SessionToDamage()
			crashed := w.Start("send", "-c", "--json", "think").Streams("Half a thought")
			w.Run("sessions", "backup", id, "unused") // which has the owner save the partial reply
			crashed.Kill()

			shown := disk.Start("sessions", "show", id).Exits(0).Prints("re: hello", "Half a thought").Stdout.String()
			requireAbsent(t, shown, "nothing was stored")
			requireAbsent(t, disk.Start("sessions", "list", "--json").Exits(0).Prints(id).Stdout.String(), "damage")
			disk.Start("sessions", "export", id, "-o", "-").Exits(0).Prints("re: hello", "Half a thought", "data:image/png")
			disk.Start("sessions", "search", "--all", "RE: HELLO").Exits(0).Prints(id)
			disk.Start("doctor").Exits(0).Prints("1 checked, 0 with a problem")
			disk.Start("sessions", "backup", id, "backup").Exits(0)
			if name == "read-only" {
				disk.Start("sessions", "rename", id, "new").Exits(1).Prints("nothing was stored", "read-only file system")
			}
			w.Run("sessions", "show", w.Run("sessions", "import", "backup").Line()).Prints("re: hello", "plot.png", "Half a thought")
		})
	}
}

func TestAnOwnerWithNoRoomStillGivesABackup(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.WithRoomFor(noRoom).StartTUI("-c").Sees("re: hello").Type("unsaved").Sees("unsaved")
	w.Run("sessions", "backup", id, "backup")
	w.Run("sessions", "show", w.Run("sessions", "import", "backup").Line()).Prints("re: hello")
}
