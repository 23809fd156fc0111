//go:build unix

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

func TestScriptsAndTheClosingLinesFollowASwitch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Hangs("At it").Answers(parrots))
	w.Configure(`mcp.broken.command = ["sh", "-c", "exit 3"]`)
	term := w.StartTUI().Sees("MCP server broken failed").Submit("long job").Sees("At it")
	first := w.Sessions()[0]
	term.Submit("/new").Sees("goes on in the background").Lacks("MCP server").Submit("short one").SeesIdle("re: short one")
	second := w.Sessions()[0]

	// The message makes the session in the background the most recently used.
	w.Start("send", "--session", first, "queued")
	eventually(t, func() string { return strings.TrimPrefix(w.Sessions()[0], first) })
	w.Run("send", "--deliver", "a parcel").Exits(0)
	term.Sees("a parcel").Submit("/exit").Sees("Quit?").Press("Down", "Enter")
	term.Sees("Interrupted “long job”: agent --session "+first, "To continue: agent --session "+second, "[exit 0]")
}

func TestThePickerOffersAForkOfASessionInAnotherTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("Once.").Answers(parrots))
	first := w.StartTUI("shared past").SeesIdle("Once.")
	second := w.StartTUI().Submit("/sessions").Sees("in another terminal").Submit("shared").Sees("Continue in a fork")
	second.Press("Down", "Enter").Sees("This is a fork of “shared past”", "Once.")

	first.Submit("/new").Sees("Say what you want")
	second.Submit("/sessions").Sees("shared past (fork) (current)").Lacks("in another terminal")
	second.Submit("shared past").Sees("Message the agent").Submit("mine now").Sees("re: mine now")
	equal(t, "the original's prompts", w.Prompts(w.Sessions()[0]), "shared past|mine now")
}

func TestTheTerminalExportsWhatTheCommandDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("Worth keeping."))
	w.Write("notes.md", []byte("my own"))
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(w.dir, name))
		check(t, err)
		return string(data)
	}
	term := w.StartTUI("hello").Sees("Worth keeping.", "/help for keys").Submit("/export notes.md").Sees("Replace it?")
	equal(t, "the file that was there", read("notes.md"), "my own")
	term.Press("Down", "Enter").Sees("Exported to")
	w.Run("sessions", "export", w.Sessions()[0], "-o", "same.md").Exits(0)
	equal(t, "the export", read("notes.md"), read("same.md"))
	term.Submit("/export no/such/folder.html").Sees("cannot write in")
}

func TestTheTerminalReportsDamageThatLiesBeforeWhatItOpensWith(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.SessionToDamage()
	journal, err := store.New(w.home, w.dir).Open(id)
	check(t, err)
	for range 150 {
		_, err := journal.Append(transcript.Notice{Text: "Later."})
		check(t, err)
	}
	check(t, journal.Close())
	path := w.SessionFile(id)
	damaged := damages["flipped in a record"](contentOf(t, path))
	check(t, os.WriteFile(path, damaged, 0o600))

	w.InTerminal("-c").Sees("is damaged", "fails its checksum", "[exit 1]")
	equal(t, "that the file is as it was", bytes.Equal(contentOf(t, path), damaged), true)
}
