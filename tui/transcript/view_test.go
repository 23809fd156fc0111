package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/search"
	"agent/tui/styled"
)

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

// reader works a view that has nothing around it, on a screen of 40 by 12.
type reader struct {
	*View
	t        *testing.T
	shown    search.Source // the view, or a search of it
	messages []any
}

func start(t *testing.T, entries ...transcript.Entry) *reader {
	fold := &transcript.Fold{}
	for i, e := range entries {
		e.ID = fmt.Sprintf("%04d", i)
		fold.Entries = append(fold.Entries, &e)
	}
	r := &reader{t: t}
	r.View = New(fold, "", func(msg any) { r.messages = append(r.messages, msg) })
	r.shown = r.View
	r.frame()
	return r
}

func (r *reader) frame() string {
	at, screen := styled.Area{Width: 40, Height: 12}, tcell.NewSimulationScreen("")
	if err := screen.Init(); err != nil {
		r.t.Fatal(err)
	}
	defer screen.Fini()
	r.shown.Draw(screen, at, true)
	var text strings.Builder
	for y := range at.Height {
		for x := range at.Width {
			glyph, _, _ := screen.Get(x, y)
			text.WriteString(glyph)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (r *reader) Sees(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if frame := r.frame(); !strings.Contains(frame, text) {
			r.t.Fatalf("no %q in:\n%s", text, frame)
		}
	}
}

func (r *reader) SeesNo(text string) {
	r.t.Helper()
	if frame := r.frame(); strings.Contains(frame, text) {
		r.t.Fatalf("%q is in:\n%s", text, frame)
	}
}

func (r *reader) Press(k tcell.Key) { r.Key(tcell.NewEventKey(k, 0, tcell.ModNone)) }
func (r *reader) Type(c rune)       { r.Key(tcell.NewEventKey(tcell.KeyRune, c, tcell.ModNone)) }

func (r *reader) Gets(body transcript.Body) {
	e := transcript.Event{Body: body}
	r.Apply(e, r.fold.Apply(e))
}

var (
	prompt   = transcript.Entry{Kind: transcript.UserEntry, Text: "build it"}
	delivery = transcript.Entry{Kind: transcript.DeliveryEntry, Channel: transcript.WebChannel, DeliveryID: "d1", Text: "The plot"}
	command  = transcript.Entry{
		Kind: transcript.ToolEntry, Display: transcript.Display{Kind: transcript.CommandCard},
		Card: transcript.Card{Tool: "make", Subject: "all", State: transcript.CallOK, Output: numbered(7)},
	}
)

func TestTheViewFollowsAReplyOnlyFromItsEnd(t *testing.T) {
	r := start(t, prompt)
	r.Gets(transcript.Delta{Text: numbered(40)})
	r.Sees("line 40")
	r.Page(-1)
	before := r.frame()
	r.Gets(transcript.Delta{Text: "The end."})
	r.Sees(before, "More below")
	r.Page(1)
	r.Page(1)
	r.Sees("The end.")
	r.SeesNo("More below")
}

func TestEntriesArePickedOpenedAndCopied(t *testing.T) {
	r := start(t, prompt, command, delivery)
	r.SetPicking(true)
	r.Press(tcell.KeyEnter)
	r.Press(tcell.KeyUp)
	r.SeesNo("line 1")
	r.Press(tcell.KeyEnter)
	r.Sees("│ line 1")
	if hint := r.Hint().String(); !strings.Contains(hint, "Enter close") {
		t.Errorf("the hint is %q", hint)
	}
	r.Press(tcell.KeyLeft)
	r.Type('y')
	r.Type('/')
	if want := []any{Show{"d1"}, Copy{"build it"}, Search{}}; !slices.Equal(r.messages, want) || r.Delivery() != "d1" {
		t.Errorf("sent %v, want %v", r.messages, want)
	}
	if got, want := r.Text(), "› build it\n\n✓ make all\n"+numbered(7)+"\nThe plot"; got != want {
		t.Errorf("the text is %q, want %q", got, want)
	}
}

func TestAClickOpensACardButNotFromTheGapAboveIt(t *testing.T) {
	r := start(t, command)
	r.Click(0)
	r.SeesNo("line 1")
	r.Click(1)
	r.Sees("│ line 1")
}

func TestASearchOpensACardOnlyWhileItHasTheMatch(t *testing.T) {
	r := start(t, prompt, command)
	s := search.New(r.View)
	r.shown = s
	s.Paste("line 2")
	r.Sees("│ line 2", "1 of 1")
	s.Paste("x")
	r.Sees("No matches", "3 lines above")
}

func TestEarlierEntriesAreLoadedOnlyNearTheTop(t *testing.T) {
	r := start(t, slices.Repeat([]transcript.Entry{command}, 30)...)
	r.Earlier = func() {
		r.fold.Entries = slices.Insert(r.fold.Entries, 0, &transcript.Entry{ID: "0", Kind: transcript.UserEntry, Text: "the first"})
		r.Earlier = nil
		r.Reload()
	}
	r.Page(-1)
	r.Sees("More below")
	if r.Earlier == nil {
		t.Error("one page up has loaded the whole session")
	}
	r.ToStart()
	r.Sees("› the first")
}
