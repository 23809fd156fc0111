package cmd

import (
	"os"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
)

func TestSessionsAreRenamedTrashedRestoredAndPurged(t *testing.T) {
	u := newUser(t, modeltest.Says("Hi."))
	id := u.startSession("hello")
	u.runs("sessions", "rename", id, "Greeting")
	u.runs("sessions", "list").prints(id, "Greeting")
	u.runs("sessions", "show", id).printsExactly(id + "  Greeting\n\nYou (from a script)\n  hello\n\nAgent\n  Hi.\n")
	u.runs("sessions", "show", "--json", id).prints(`"title":"Greeting"`, `"subagents":[]`, `"queue":[]`)

	u.runs("sessions", "prune", "--older-than", "1d").printsExactly("")
	u.runs("sessions", "prune", "--older-than", "0s").printsExactly(id + "\n").notes("Moved 1 to the trash")
	u.runs("sessions", "list", "--json").printsExactly("[]\n")
	u.runs("sessions", "list", "--trash").prints(id)
	u.runs("sessions", "restore", id)
	u.runs("sessions", "list", "--trash").notes("The trash is empty.")

	u.exits(exitUsage, "sessions", "purge", id).notes("add --yes")
	u.runs("sessions", "purge", id, "--yes")
	u.runs("sessions", "list").notes("There are no sessions")
}

func TestExportReplacesAFileOnlyWithForce(t *testing.T) {
	u := newUser(t, modeltest.Says("The reply."))
	id := u.startSession("hello")
	u.runs("sessions", "export", id, "-o", "-").prints("<html", "The reply.")
	u.write("out.md", "mine")
	u.exits(exitUsage, "sessions", "export", id, "-o", "out.md").notes("add --force")
	contains(t, "the refused export", u.read("out.md"), "mine")
	u.runs("sessions", "export", id, "-o", "out.md", "--force")
	contains(t, "the export", u.read("out.md"), "The reply.")
}

func TestABackupIsImportedAndSalvagedButAnotherFileIsNot(t *testing.T) {
	u := newUser(t, modeltest.Says("The reply."))
	id := u.startSession("hello")
	u.runs("sessions", "backup", id, "copy")
	u.exits(exitUsage, "sessions", "backup", id, "copy").notes("add --force")
	u.runs("sessions", "purge", id, "--yes")
	for _, command := range []string{"import", "salvage"} {
		copied := strings.TrimSpace(u.runs("sessions", command, "copy").stdout)
		u.runs("sessions", "show", copied).prints("The reply.")
	}
	u.write("notes.txt", "This is not a session.")
	u.exits(exitUsage, "sessions", "import", "notes.txt").notes("nothing was imported")
}

func TestDoctorNamesARenamedWorkspaceWhoseSessionsAreThenAdopted(t *testing.T) {
	u := newUser(t, modeltest.Says("Hi."))
	id, old := u.startSession("hello"), u.dir
	u.dir += "-renamed"
	if err := os.Rename(old, u.dir); err != nil {
		t.Fatal(err)
	}
	u.runs("doctor").prints("orphaned The workspace "+old, "1 checked, 0 with a problem, 1 whose workspace is gone")
	u.runs("sessions", "list").notes("agent sessions adopt")
	u.runs("sessions", "adopt", old).printsExactly(id + "\n")
	u.runs("sessions", "list").prints(id)
}
