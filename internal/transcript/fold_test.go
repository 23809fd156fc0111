package transcript

import (
	"slices"
	"testing"
)

func TestAnErrorThatCouldNotBeRecordedIsShownOnceWhereItHappened(t *testing.T) {
	unrecorded := Event{Body: Result{Status: Failed, Error: "no space left"}}
	var fold Fold
	for _, e := range []Event{
		{Seq: 1, Body: User{Text: "first"}},
		{Seq: 2, Body: Assistant{Text: "reply", Calls: []Call{{Name: "shell"}}}},
		unrecorded, unrecorded, // as a reader that reconnects gets it
		{Seq: 3, Body: User{Text: "second"}},
	} {
		fold.Apply(e)
	}
	var got []Kind
	for _, entry := range fold.Entries {
		got = append(got, entry.Kind)
	}
	if want := []Kind{UserEntry, AssistantEntry, ToolEntry, ErrorEntry, UserEntry}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAChangedEntryIsReplacedAndNeverModified(t *testing.T) {
	var fold Fold
	before := fold.Apply(Event{Seq: 1, Body: Assistant{Calls: []Call{{Name: "shell"}}}}).Entries[0]
	after := fold.Apply(Event{Seq: 2, Body: ToolStart{Anchor: Anchor{Seq: 1}}}).Entries[0]
	if before.Card.State != CallPending || after.Card.State != CallRunning || before.ID != after.ID || fold.Entries[0] != after {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}
