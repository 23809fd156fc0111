//go:build unix

package e2e

import (
	"bytes"
	"io/fs"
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

// parrot answers every message with "re: " and its last line.
var parrot = model.Answers(parrots)

func parrots(r model.Request) model.Step {
	prompt, _ := prompted(r)
	return model.Step{Text: "re: " + prompt}
}

// NewSession runs one turn in a new session, and returns its ID.
func (w *world) NewSession(prompt string) string {
	w.t.Helper()
	return w.Run("send", "--json", prompt).Result().SessionID
}

// SessionFile is the path of a session's journal.
func (w *world) SessionFile(id string) string {
	w.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", id+".db"))
	equal(w.t, "the number of files of session "+id, len(paths), 1)
	return paths[0]
}

func (w *world) sidecar(id string) string {
	return strings.TrimSuffix(w.SessionFile(id), ".db") + ".json"
}

// Serve starts a stand-alone companion.
func (w *world) Serve() api {
	w.t.Helper()
	return newAPI(w.t, w.Start("companion", "--no-open").Line())
}

// DeliverPicture delivers picture(width) to a session, and returns its route.
func (w *world) DeliverPicture(id, name string, width int) string {
	w.t.Helper()
	w.Write(name, picture(width))
	p := w.Run("send", "--deliver", "--json", "--session", id, "--attach", name)
	return assetPath(id, only[transcript.Delivery](p.Events())[0].Files[0])
}

func assetPath(id string, file transcript.File) string {
	return "/api/sessions/" + id + "/assets/" + file.ID
}

func (a api) ServesPicture(path string, width int) {
	a.t.Helper()
	if status, body := a.Do("GET", path, ""); body != string(picture(width)) {
		a.t.Fatalf("%s gives %d: %.200q", path, status, body)
	}
}

// Lists requires `sessions list` to give these IDs, in this order.
func (w *world) Lists(ids ...string) {
	w.t.Helper()
	equal(w.t, "the list", strings.Join(w.Sessions(), " "), strings.Join(ids, " "))
}

// FilesHolding names the files in the data folder that hold the text.
func (w *world) FilesHolding(text string) (paths []string) {
	_ = filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths
}

func requireInOrder(t testing.TB, all string, texts ...string) {
	t.Helper()
	rest, found := all, false
	for _, text := range texts {
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", text, all)
		}
	}
}

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestSessionsAreListedShownAndRenamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("read", args{"path": "a.txt"}).Answers(parrots))
	w.Write("a.txt", []byte("text"))
	w.Run("sessions", "list").Prints("no sessions")
	equal(t, "an empty list", w.Run("sessions", "list", "--json").Line(), "[]")
	first, second := w.NewSession("the first"), w.NewSession("the \x1b[31msecond")
	w.DeliverPicture(first, "plot.png", 10)

	table := w.Run("sessions", "list").Stdout.String()
	requireInOrder(t, table, "SIZE", first, "KiB", "the first", second, "second")
	if strings.Contains(table+w.Run("sessions", "show", second).Stdout.String(), "\x1b") {
		t.Error("an escape reaches the terminal")
	}
	requireInOrder(t, w.Run("sessions", "show", first).Stdout.String(),
		"You (from a script)", "the first", "Tool read (ok)", "a.txt", "re: the first", "Delivery", "plot.png (image/png")

	w.Run("sessions", "rename", second, "Другое имя")
	w.Start("sessions", "rename", second, " ").Exits(2).Prints("a title has")
	w.Run("sessions", "list").Prints("Другое имя")
	w.Lists(first, second)
	equal(t, "another workspace's sessions", len(w.Sessions("-C", t.TempDir())), 0)
}

func TestEverySessionsCommandNamesAnIDThatIsUnknown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	for _, id := range []string{"nosuch", "../config"} {
		for _, command := range [][]string{{"show"}, {"rename", "title"}, {"trash"}, {"restore"}, {"purge", "--yes"}, {"backup", "file"}} {
			w.Start(slices.Concat([]string{"sessions", command[0], id}, command[1:])...).Exits(2).Prints(id, "not found")
		}
	}
}

func TestTrashHidesASessionAndItsMediaUntilItIsRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	asset, companion := w.DeliverPicture(id, "plot.png", 10), w.Serve()
	companion.ServesPicture(asset, 10)

	w.Run("sessions", "trash", id)
	w.Lists()
	equal(t, "the trash", strings.Join(w.Sessions("--trash"), " "), id)
	equal(t, "the asset's status", companion.Status("GET", asset, ""), http.StatusNotFound)
	w.Start("send", "--session", id, "more").Exits(2).Prints("sessions restore " + id)
	w.Start("send", "--session", id, "--deliver", "more").Exits(2).Prints("sessions restore " + id)

	w.Run("sessions", "restore", id)
	w.Lists(id)
	companion.ServesPicture(asset, 10)
	w.Run("send", "-c", "more").Prints("re: more")
}

func TestTrashingASessionThatATUIShowsStopsItsRunAndItsMedia(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("So far").Says("Back again."))
	term := w.StartTUI("--companion", "work").Sees("So far")
	id, companion := w.Sessions()[0], newAPI(t, term.Link())
	asset := w.DeliverPicture(id, "plot.png", 10)

	w.Run("sessions", "trash", id)
	term.Sees("moved to the trash", "Interrupted")
	equal(t, "the asset's status", companion.Status("GET", asset, ""), http.StatusNotFound)
	term.Submit("go on").Sees("is in the trash")
	w.Start("sessions", "purge", id, "--yes").Exits(2).Prints("open in another terminal")

	w.Run("sessions", "restore", id)
	companion.ServesPicture(asset, 10)
	term.Press("Enter").Sees("Back again.")
}

func TestPurgeTakesEveryByteOffTheDisk(t *testing.T) {
	t.Parallel()
	const secret = "xyzzy-plugh"
	w := newWorld(t, model.Calls("shell", args{"command": "yes " + secret + " | head -n 20000"}).Answers(parrots))
	id := w.Run("send", "--json", "--yes", "--key", secret, secret).Result().SessionID
	w.Write("plot.png", append(picture(10), secret...))
	w.Run("send", "--deliver", "--attach", "plot.png")
	kept := w.NewSession("another")

	w.Start("sessions", "purge", id).Exits(2).Prints("--yes")
	equal(t, "the files that hold it: journal, sidecar and long output", len(w.FilesHolding(secret)), 3)
	w.Run("sessions", "purge", id, "--yes")
	equal(t, "the files that hold it", strings.Join(w.FilesHolding(secret), " "), "")
	w.Lists(kept)
	w.Run("send", "--key", secret, "the key is free").Prints("re: the key is free")
}

func TestPruneTrashesAndThenPurgesWhatIsOldAndNotInUse(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Done.").Hangs("Working"))
	idle := w.NewSession("an idle one")
	w.Start("send", "--json", "work").Streams("Working")
	running := w.Sessions()[0]

	w.Start("sessions", "prune").Exits(2).Prints("--older-than")
	w.Start("sessions", "prune", "--older-than", "soon").Exits(2).Prints("30d")
	w.Run("sessions", "prune", "--older-than", "30d")
	w.Lists(running, idle)
	equal(t, "what was pruned", w.Run("sessions", "prune", "--older-than", "0s").Stdout.String(), idle+"\n")
	equal(t, "the trash", strings.Join(w.Sessions("--trash"), " "), idle)
	w.Run("sessions", "prune", "--older-than", "0s", "--yes").Prints(idle)
	equal(t, "the files that hold it", len(w.FilesHolding("an idle one")), 0)
	w.Lists(running)
}

func TestABackupCarriesTheConversationAndItsMediaToAnotherMachine(t *testing.T) {
	t.Parallel()
	w, other := newWorld(t, parrot), newWorld(t, parrot)
	id, backup := w.NewSession("remember me"), filepath.Join(t.TempDir(), "backup")
	asset := w.DeliverPicture(id, "plot.png", 10)
	w.Run("sessions", "backup", id, backup)
	w.Start("sessions", "backup", id, backup).Exits(2).Prints("--force")
	w.Run("sessions", "backup", id, backup, "--force")

	equal(t, "the imported ID", other.Run("sessions", "import", backup).Line(), id)
	other.Serve().ServesPicture(asset, 10)
	other.Run("send", "-c", "go on")
	requireInOrder(t, string(other.model.Requests()[0].Body), "remember me", "re: remember me", "go on")

	// A second import leaves the first, which has moved on, as it is.
	other.Lists(other.Run("sessions", "import", backup).Line(), id)
	other.Run("sessions", "show", id).Prints("re: go on")
}

func TestABackupOfARunningSessionHoldsTheReplySoFar(t *testing.T) {
	t.Parallel()
	w, other := newWorld(t, model.Hangs("Half a thought")), newWorld(t, parrot)
	term := w.StartTUI("think").Sees("Half a thought")
	id, backup := w.Sessions()[0], filepath.Join(t.TempDir(), "backup")
	asset := w.DeliverPicture(id, "plot.png", 10)
	w.Run("sessions", "backup", id, backup)
	w.Run("sessions", "show", id).Prints("still writing")
	term.Press("Escape").Sees("Interrupted")

	other.Run("sessions", "import", backup)
	other.Run("sessions", "show", id).Prints("Agent (interrupted)", "Half a thought")
	other.Serve().ServesPicture(asset, 10)
	other.Run("send", "-c", "go on").Prints("re: go on")
}

// damages are ways to spoil the file of a session made by SessionToDamage.
var damages = map[string]func(data []byte) []byte{
	"emptied":                 func([]byte) []byte { return nil },
	"cut in the header":       func(data []byte) []byte { return data[:100] },
	"cut after the header":    func(data []byte) []byte { return data[:3*os.Getpagesize()] },
	"zeroed":                  func(data []byte) []byte { return make([]byte, len(data)) },
	"zeroed after the header": func(data []byte) []byte { clear(data[2*os.Getpagesize():]); return data },
	"flipped in a record":     func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("re: hello"), []byte("re: hellm")) },
	"flipped in a picture":    func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("IHDR"), []byte("IHDS")) },
}

func (w *world) SessionToDamage() string {
	w.t.Helper()
	id := w.NewSession("hello")
	w.DeliverPicture(id, "plot.png", 10)
	return id
}

func TestImportRefusesWhatIsNoBackupOrIsDamaged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.SessionToDamage()
	w.Run("sessions", "backup", id, "good")
	before, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", "*"))

	w.Write("notes.txt", bytes.Repeat([]byte("some notes\n"), 5000))
	w.Write("folder/file", nil)
	names := []string{"notes.txt", "plot.png", "folder", "missing"}
	for name, damage := range damages {
		w.Write(name, damage(contentOf(t, filepath.Join(w.dir, "good"))))
		names = append(names, name)
	}
	for _, name := range names {
		refusal := w.Start("sessions", "import", name).Exits(2).Prints("nothing was imported", name).Stderr.String()
		if strings.Contains(refusal, w.home) {
			t.Errorf("the refusal names a file that the user does not know: %s", refusal)
		}
	}
	after, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", "*"))
	equal(t, "the data folder", strings.Join(after, " "), strings.Join(before, " "))
}

func TestADamagedSessionIsNamedLeftAloneAndCostsNoOther(t *testing.T) {
	t.Parallel()
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			sound, id := w.NewSession("sound"), w.SessionToDamage()
			w.Run("sessions", "backup", id, "backup")
			path := w.SessionFile(id)
			damaged := damage(contentOf(t, path))
			check(t, os.WriteFile(path, damaged, 0o600))

			w.Start("doctor").Exits(1).Prints(path+" is damaged", "2 checked, 1 with a problem")
			w.Start("sessions", "backup", id, "backup", "--force").Exits(1).Prints(path + " is damaged")
			if name != "flipped in a picture" {
				w.Start("sessions", "show", id).Exits(1).Prints(path + " is damaged")
			}
			w.Run("send", "--session", sound, "more").Prints("re: more")
			w.Lists(sound, id)
			equal(t, "that the file is as it was", bytes.Equal(contentOf(t, path), damaged), true)

			w.Run("sessions", "purge", id, "--yes")
			equal(t, "the imported ID", w.Run("sessions", "import", "backup").Line(), id)
			w.Run("doctor").Prints("2 checked, 0 with a problem")
		})
	}
}

func TestDoctorRebuildsSidecarsThatAreMissingCorruptOrWrong(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	missing, corrupt, wrong, sound := w.NewSession("one"), w.NewSession("two"), w.NewSession("three"), w.NewSession("four")
	w.Run("sessions", "trash", missing)
	check(t, os.Remove(w.sidecar(missing)))
	check(t, os.WriteFile(w.sidecar(corrupt), []byte(`{"id":`), 0o600))
	check(t, os.WriteFile(w.sidecar(wrong), []byte(`{"id":"`+wrong+`","title":"a lie"}`), 0o600))

	report := w.Run("doctor").Prints(missing, corrupt, wrong, "4 checked, 0 with a problem").Stdout.String()
	equal(t, "the number rebuilt", strings.Count(report, "rebuilt"), 3)
	w.Lists(sound, wrong, corrupt)
	requireInOrder(t, w.Run("sessions", "list").Stdout.String(), "four", "three", "two")

	// A listing needs no doctor.
	check(t, os.Remove(w.sidecar(wrong)))
	w.Lists(sound, wrong, corrupt)
}

func TestDoctorChecksASessionInUseWithoutDisturbingIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.SessionToDamage()
	term := w.StartTUI("-c").Sees("re: hello")
	w.Run("doctor").Prints("1 checked, 0 with a problem")
	term.Submit("more").SeesIdle("re: more")

	file, err := os.OpenFile(w.SessionFile(id), os.O_WRONLY, 0)
	check(t, err)
	defer file.Close()
	// Only the changed bytes are written, since the terminal may still commit its draft.
	sound := contentOf(t, file.Name())
	for at, b := range damages["flipped in a picture"](sound) {
		if b != sound[at] {
			_, err = file.WriteAt([]byte{b}, int64(at))
			check(t, err)
		}
	}
	w.Start("doctor").Exits(1).Prints(file.Name()+" is damaged", "plot.png")
}

func TestDoctorDoesNotCallASuspendedOwnersSessionDamaged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Working"))
	w.Start("send", "--json", "work").Streams("Working").Signal(syscall.SIGSTOP)
	w.Run("doctor").Prints("skipped", "does not answer", "0 checked, 0 with a problem")
}

func TestAPipeInAFilesPlaceCanBeGivenUpAndIsNotReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	id := w.Run("send", "--json", "hi").Result().SessionID
	pipe := filepath.Join(w.dir, "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))

	w.Start("send", "--timeout", "50ms", "--attach", "pipe", "look").Exits(1).Prints("timed out")
	w.Start("sessions", "backup", id, "pipe", "--force").Exits(2).Prints("is not a plain file")

	importing := w.Start("sessions", "import", "pipe")
	silent, err := os.OpenFile(pipe, os.O_WRONLY, 0) // it returns once the import has the other end
	check(t, err)
	defer silent.Close()
	importing.Signal(syscall.SIGINT).Exits(130)
	equal(t, "the number of sessions", len(w.Sessions()), 1)
}

func TestAReaderThatLeavesEarlyGetsNoComplaint(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	check(t, err)
	defer writer.Close()
	check(t, reader.Close())
	var stderr output
	list := newWorld(t, model.Script{}).Command("sessions", "list", "--json")
	list.Stdout, list.Stderr = writer, &stderr
	_ = list.Run()
	equal(t, "the exit code", list.ProcessState.ExitCode(), 1)
	equal(t, "stderr", stderr.String(), "")
}
