package cmd

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

func (o output) lists(want ...string) output {
	o.t.Helper()
	var rows []struct{ ID string }
	err := json.Unmarshal([]byte(o.stdout), &rows)
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	if err != nil || rows == nil || !slices.Equal(ids, want) {
		o.t.Errorf("got %s (%v), want the sessions %q", o.stdout, err, want)
	}
	return o
}

func TestSearchAndListReachEveryWorkspace(t *testing.T) {
	u := newUser(t, modeltest.Says("The Überlauf \x1b[31mis fixed.").Says("Nothing.").Says("An overflow."))
	first, elsewhere := u.dir, u.startSession("one")
	u.dir = newFolder(t)
	other, here := u.startSession("two"), u.startSession("three\nwhat is an überlauf?")

	u.runs("sessions", "search", "ÜBERLAUF", "--json").lists(here).prints(`"snippet":"three what is an überlauf?"`)
	u.runs("sessions", "search", "ÜBERLAUF", "--all", "--json").lists(here, elsewhere)
	u.runs("sessions", "search", "--all", "the", "überlauf").prints(elsewhere, first, "│ The Überlauf ␛[31mis fixed.")
	u.runs("sessions", "search", "fixed").printsExactly("").notes("add --all")
	u.runs("sessions", "search", "assistant", "--all", "--json").lists()
	u.exits(exitUsage, "sessions", "search", " ")
	u.runs("sessions", "list", "--all", "--json").lists(here, other, elsewhere).prints(`"workspace":`)
	u.runs("sessions", "list", "--all").prints(first+"\n", u.dir+"\n", elsewhere)
	u.runs("sessions", "show", elsewhere).prints("Überlauf")

	u.runs("sessions", "rename", other, "Renamed")
	u.runs("sessions", "search", "renamed", "--json").lists(other)
	u.runs("sessions", "trash", elsewhere)
	u.runs("sessions", "search", "überlauf", "--all", "--json").lists(here).notes("1 session in the trash")
	u.runs("sessions", "search", "überlauf", "--all", "--trash", "--json").lists(elsewhere)
	u.runs("sessions", "list", "--all", "--trash", "--json").lists(elsewhere)
}

func TestSearchFindsAVisitorsSessionWhileItIsOpenAndOnceItIsDamaged(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st := store.New(u.home, u.dir)
	id, err := st.Converse("web", "help:ann")
	must(err)
	open, err := st.Open(id)
	must(err)
	_, err = open.Append(transcript.User{ID: "1", Text: "Hello.\nWhere is my parcel?"})
	must(err)
	u.runs("sessions", "search", "parcel").prints(id, "[web help:ann]")
	must(open.Close())

	path, err := st.Path(id)
	must(err)
	data, err := os.ReadFile(path)
	must(err)
	u.write(path, strings.Repeat("\x00", 2*os.Getpagesize())+string(data[2*os.Getpagesize():]))
	u.runs("sessions", "search", "parcel").prints(id, "Where is my parcel?")
}
