package composer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/list"
	"agent/tui/notice"
	"agent/tui/styled"
)

// fakeSession records the calls that change it.
type fakeSession struct {
	session.Session
	calls          []string
	refusal        error
	draft          string
	folds          [][2]int
	history, paths []string
	resources      []session.Resource
}

func (s *fakeSession) call(name string, argument any) error {
	s.calls = append(s.calls, fmt.Sprint(name, " ", argument))
	return s.refusal
}

func (s *fakeSession) Handle(_ context.Context, command session.Command) (any, error) {
	switch c := command.(type) {
	case session.ReadDraft:
		return session.Draft{Text: s.draft, Folds: s.folds}, nil
	case session.SaveDraft:
		s.draft, s.folds = c.Draft.Text, c.Draft.Folds
	case session.ReadHistory:
		return slices.Clone(s.history), nil
	case session.Remember:
		s.history = slices.Insert(s.history, 0, c.Text)
	case session.ReadPaths:
		return session.Paths{Paths: slices.Clone(s.paths), Complete: true}, nil
	case session.ReadResources:
		return s.resources, nil
	case session.Say:
		return nil, s.call(map[bool]string{true: "steer", false: "say"}[c.Steers], c.Text)
	case session.Shell:
		return nil, s.call("shell", c.Command)
	case session.Attach:
		return nil, s.call("attach", c.Path)
	case session.Detach:
		return nil, s.call("detach", c.FileID)
	case session.Resume:
		return nil, s.call("resume", "queue")
	case session.Withdraw:
		return nil, s.call("withdraw", c.MessageID)
	case session.Requeue:
		return nil, s.call("requeue "+c.MessageID, c.Steers)
	case session.TakeBack:
		return "text of " + c.MessageID, s.call("take back", c.MessageID)
	}
	return nil, nil
}

// user works a composer that has no screen around it.
type user struct {
	*Composer
	t        *testing.T
	session  *fakeSession
	messages []any
	board    notice.Board
	// tasks are those that the composer has spawned. They wait for FinishTasks.
	tasks []func(context.Context) func()
}

func start(t *testing.T, s *fakeSession) *user {
	u := &user{t: t, session: s}
	u.Composer = New(Options{
		Session: s, Workspace: t.TempDir(), Context: t.Context(),
		Commands: func() []list.Item { return []list.Item{{ID: "help", Name: "help"}, {ID: "model", Name: "model"}} },
		Parse: func(text string) (func() error, error) {
			switch {
			case text == "/help", text == "/model":
				return func() error { return s.call("run", text) }, nil
			case strings.HasPrefix(text, "/"):
				return nil, errors.New("no such command")
			default:
				return nil, nil
			}
		},
		Async:   func(task func(context.Context) func()) { u.tasks = append(u.tasks, task) },
		Suspend: func(use func() error) error { return use() },
		ReadText: func(file io.Reader, _ int64) (string, error) {
			text, err := io.ReadAll(file)
			return string(text), err
		},
	}, &u.board, func(msg any) { u.messages = append(u.messages, msg) })
	return u
}

func (u *user) FinishTasks() {
	for len(u.tasks) > 0 {
		task := u.tasks[0]
		u.tasks = u.tasks[1:]
		task(u.t.Context())()
	}
}

func (u *user) press(k tcell.Key, r rune, mod tcell.ModMask) {
	if key := tcell.NewEventKey(k, r, mod); !u.CancelSearch(key) && !u.MenuKey(key) {
		u.Key(key)
	}
}

func (u *user) Press(keys ...tcell.Key) {
	for _, k := range keys {
		u.press(k, 0, tcell.ModNone)
	}
}

func (u *user) Type(text string) {
	for _, r := range text {
		u.press(tcell.KeyRune, r, tcell.ModNone)
	}
}

// Sees checks the rows that the composer shows, its notices, and the messages that it has sent.
func (u *user) Sees(texts ...string) {
	u.t.Helper()
	const width = 80
	screen := tcell.NewSimulationScreen("")
	if err := screen.Init(); err != nil {
		u.t.Fatal(err)
	}
	defer screen.Fini()
	var seen strings.Builder
	for _, row := range slices.Concat(u.board.Rows(1000, false), u.QueueRows(width), u.AttachedRows(width, true), u.MenuRows(width, maxMenuRows)) {
		fmt.Fprintln(&seen, strings.TrimRight(row.String(), " "))
	}
	at := styled.Area{Width: width, Height: min(u.Height(width), 8)}
	u.Draw(screen, at, true)
	for y := range at.Height {
		var row strings.Builder
		for x := range width {
			glyph, _, _ := screen.Get(x, y)
			row.WriteString(glyph)
		}
		fmt.Fprintln(&seen, strings.TrimRight(row.String(), " "))
	}
	fmt.Fprintf(&seen, "%s\n%s\n%+v", u.MenuHint(), u.Hint(), u.messages)
	for _, text := range texts {
		if !strings.Contains(seen.String(), text) {
			u.t.Fatalf("no %q in:\n%s", text, &seen)
		}
	}
}

func (u *user) HasDraft(text string) {
	u.t.Helper()
	if u.session.draft != text {
		u.t.Fatalf("the saved draft is %q, want %q", u.session.draft, text)
	}
}

// Called checks the session's calls since it was last called.
func (u *user) Called(calls ...string) {
	u.t.Helper()
	if !slices.Equal(u.session.calls, calls) {
		u.t.Fatalf("the session got %q, want %q", u.session.calls, calls)
	}
	u.session.calls = nil
}

func TestEnterSteersTabQueuesAndABangRunsACommand(t *testing.T) {
	u := start(t, &fakeSession{})
	u.State.Busy = true
	u.Type("now")
	u.Sees("› now\n", "Enter steers · Tab queues")
	u.Press(tcell.KeyEnter)
	u.Type("later")
	u.Press(tcell.KeyTab)
	u.Type("!ls")
	u.Sees("$ !ls\n", "when the agent has finished")
	u.Press(tcell.KeyEnter)
	u.Called("steer now", "say later", "shell ls")
	u.HasDraft("")
	if !slices.Contains(u.messages, any(Sent{})) || !slices.Equal(u.session.history, []string{"!ls", "later", "now"}) {
		t.Errorf("the messages are %v and the history %q", u.messages, u.session.history)
	}
}

func TestWhatIsRefusedStaysInTheDraft(t *testing.T) {
	for text, notice := range map[string]string{"hello": "refused", "/help": "refused", "/zzz": "no such command"} {
		u := start(t, &fakeSession{refusal: errors.New("refused")})
		u.Type(text)
		u.Press(tcell.KeyEnter)
		u.Sees("› "+text+"\n", notice)
		u.HasDraft(text)
	}
}

func TestTheCommandMenuCompletesRunsAndCloses(t *testing.T) {
	u := start(t, &fakeSession{})
	u.Type("/")
	u.Sees("❯ /help\n  /model\n")
	u.Press(tcell.KeyDown, tcell.KeyTab)
	u.HasDraft("/model ")
	u.Clear()
	u.Type("/h")
	u.Press(tcell.KeyEnter)
	u.Called("run /help")
	u.Type("/")
	u.Press(tcell.KeyEsc)
	if _, closed := u.messages[len(u.messages)-1].(MenuClosed); !closed || u.MenuOpen() {
		t.Errorf("the messages are %v", u.messages)
	}
}

func TestARecalledPromptLeavesTheDraftSavedAndGivesItBack(t *testing.T) {
	u := start(t, &fakeSession{draft: "unsent", history: []string{"two\nrows", "Fix the parser"}})
	u.Press(tcell.KeyUp, tcell.KeyUp)
	u.Sees("› Fix the parser\n")
	u.HasDraft("unsent")
	u.Press(tcell.KeyDown, tcell.KeyDown, tcell.KeyCtrlR)
	u.Type("parser fix")
	u.Sees("❯ Fix the parser\n› parser fix\n")
	u.Press(tcell.KeyEnter)
	u.Type("!")
	if u.session.history[0] != "unsent" {
		t.Errorf("a crash would lose the draft: the history is %q", u.session.history)
	}
	u.Press(tcell.KeyEnter)
	u.Called("steer Fix the parser!")
	u.HasDraft("unsent")
}

func TestATabBeforeTheFilesAreListedWaitsForThem(t *testing.T) {
	u := start(t, &fakeSession{paths: []string{"main_loop.go", "my docs/", "my docs/logo.png"}})
	u.Type("read @mnlp")
	u.Press(tcell.KeyTab)
	u.Sees("Listing files…")
	u.FinishTasks()
	u.HasDraft("read @main_loop.go ")
	u.Type("@logo")
	u.FinishTasks()
	u.Press(tcell.KeyEnter)
	u.HasDraft(`read @main_loop.go "my docs/logo.png" `)
	u.Called("attach ./my docs/logo.png")
}

func TestAPasteIsFoldedAttachedOrRefused(t *testing.T) {
	u, log := start(t, &fakeSession{}), strings.Repeat("a line\n", 240)
	image := filepath.Join(u.options.Workspace, "a.png")
	if err := os.WriteFile(image, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	u.Paste(`"` + image + `"`)
	u.Called("attach " + image)
	u.Paste(log)
	u.Paste(strings.Repeat("x", session.MaxPrompt))
	u.Sees("Not pasted")
	u.HasDraft(log)
	start(t, u.session).Sees("› [Pasted 240 lines]\n", "Ctrl+X to unfold")
}

func TestAHeldBackspaceStopsAtTheAttachedFiles(t *testing.T) {
	u := start(t, &fakeSession{draft: "a"})
	u.State.Attached = []transcript.File{{ID: "f1", Name: "shot.png"}}
	u.Press(tcell.KeyBackspace)
	u.detachLast(u.lastBackspace.Add(repeatGap - time.Millisecond))
	u.Sees("1 file attached · Enter to send", "shot.png")
	u.Called()
	u.detachLast(u.lastBackspace.Add(repeatGap))
	u.Called("detach f1")
}

func TestQueuedMessagesArePickedAndTakenBack(t *testing.T) {
	u := start(t, &fakeSession{})
	u.State.Queue = []transcript.User{
		{ID: "m1", Text: "mine", Source: transcript.FromTerminal}, {ID: "m2", Text: "theirs", Source: transcript.FromScript},
	}
	u.Sees("2 queued · paused · Enter to resume · ↑ to edit", "from a script: theirs")
	u.Press(tcell.KeyEnter)
	u.Type("unsent")
	u.press(tcell.KeyUp, 0, tcell.ModAlt)
	u.Press(tcell.KeyDelete)
	u.press(tcell.KeyUp, 0, tcell.ModAlt)
	u.Press(tcell.KeyUp, tcell.KeyTab, tcell.KeyEnter, tcell.KeyEnter)
	u.Called("resume queue", "withdraw m2", "requeue m1 true", "take back m1", "steer text of m1")
	u.HasDraft("unsent")
}

func BenchmarkMatchIn100000Paths(b *testing.B) {
	paths := make([]string, 100_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("services/part%d/internal/handler_%d.go", i/100, i)
	}
	index := newPathIndex(paths, true)
	for b.Loop() {
		index.match("srvhand99")
	}
}

func TestResourcesAreCompletedAndATemplateIsLeftToFinish(t *testing.T) {
	u := start(t, &fakeSession{paths: []string{"main.go"}, resources: []session.Resource{
		{Server: "wiki", URI: "page://my plan", Title: "Roadmap"}, {Server: "wiki", URI: "issue://{id}", IsTemplate: true},
	}})
	u.Type("@wiki:road")
	u.Press(tcell.KeyTab)
	u.FinishTasks()
	u.HasDraft(`@"wiki:page://my plan" `)
	u.Type("@issue")
	u.FinishTasks()
	u.Press(tcell.KeyEnter)
	u.FinishTasks()
	u.Type("7")
	u.Press(tcell.KeyEnter) // The menu still shows the template, and has yet to find that nothing matches.
	u.FinishTasks()
	u.Called(`steer @"wiki:page://my plan" @wiki:issue://7`)
}
