package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"agent/internal/session"
	"agent/internal/setup"
	"agent/internal/transcript"
	"agent/tui/loop"
	"agent/tui/notice"
	pane "agent/tui/transcript"
)

// fakeSession has prompt files, and logs the messages that it gets.
type fakeSession struct {
	session.Held
	prompts session.SlashCommands
	reads   int
	log     []string
}

func (s *fakeSession) Handle(_ context.Context, c session.Command) (any, error) {
	if say, ok := c.(session.Say); ok {
		s.log = append(s.log, "say "+say.Text)
		return nil, nil
	}
	s.reads++
	return s.prompts, nil
}

// newRegistry has the built-in commands /new, /quit and /rename, which only log, and a prompt file for each name.
func newRegistry(t *testing.T, promptFiles ...string) (*Registry, *fakeSession) {
	s := &fakeSession{}
	for _, name := range promptFiles {
		s.prompts.List = append(s.prompts.List, session.SlashCommand{Name: name})
	}
	r := &Registry{Env: &Env{
		Session: s, Scope: &loop.Scope{Context: t.Context()}, Notices: &notice.Board{}, Reported: &Reported{},
		Transcript: pane.New(&transcript.Fold{}, "", nil),
	}}
	for _, c := range []command{{name: "new"}, {name: "quit"}, {name: "rename", arguments: "[TITLE]"}} {
		c.run = func(arguments string) error {
			s.log = append(s.log, c.name+" "+arguments)
			return nil
		}
		r.builtIn = append(r.builtIn, c)
	}
	return r, s
}

func TestParseTellsCommandsFromMessages(t *testing.T) {
	const message = "a message"
	for text, want := range map[string]string{
		"/rename \n a title ": "rename a title",
		"/exit":               "quit ",
		"/review a.go":        "say /review a.go",
		"/clear":              "say /clear", // a prompt file wins over an alias
		"/new":                "new ",       // but not over a built-in name
		"/quit now":           "/quit takes nothing after it",
		"/qiut":               "/qiut is not a command: see /help, or put a space first to send it",
		" /quit":              message,
		"/etc/hosts is bad":   message,
		"/":                   message,
		"/* a comment":        message,
	} {
		r, s := newRegistry(t, "review", "clear", "new")
		got := message
		run, err := r.Parse(text)
		if run != nil {
			err = run()
			got = strings.Join(s.log, ", ")
		}
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAPromptFileWinsOverTheNewerCommandsAndDoctorKnowsTheRest(t *testing.T) {
	for _, name := range []string{"context", "worktree"} {
		r, s := newRegistry(t, name)
		run, err := New(r.Env).Parse("/" + name + " a")
		if err != nil || run() != nil || !slices.Equal(s.log, []string{"say /" + name + " a"}) {
			t.Errorf("/%s gives %q and %v", name, s.log, err)
		}
	}
	for _, c := range New(&Env{}).builtIn {
		if setup.TakenInTerminal(c.name) == yields(c.name) {
			t.Errorf("setup.TakenInTerminal is wrong about /%s", c.name)
		}
	}
}

func TestAMessageOrABuiltInCommandReadsNoPromptFile(t *testing.T) {
	r, s := newRegistry(t)
	for _, text := range []string{"hello", "/quit"} {
		if _, err := r.Parse(text); err != nil || s.reads > 0 {
			t.Errorf("%q has read the files %d times: %v", text, s.reads, err)
		}
	}
}

func TestTheMenuHasEachNameOnce(t *testing.T) {
	r, _ := newRegistry(t, "new", "review")
	var got []string
	for _, it := range r.Menu() {
		got = append(got, it.Name+":"+it.Alias+":"+strings.TrimSpace(it.Detail.String()))
	}
	if want := []string{"new:clear:(also /clear)", "quit:exit:(also /exit)", "rename::", "review::send this prompt file"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFaultyPromptFileIsReportedOnceAndAgainWhenItIsCalled(t *testing.T) {
	r, s := newRegistry(t)
	s.prompts.Problems = []error{errors.New("broken.md is not UTF-8")}
	shows := func(want ...string) {
		t.Helper()
		var got []string
		for _, row := range r.Notices.Rows(100, false) {
			got = append(got, strings.TrimSpace(row.String()))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the notices are %q, want %q", got, want)
		}
		r.Notices.Clear()
	}
	r.Menu()
	shows("broken.md is not UTF-8")
	_, err := r.Parse("/broken")
	shows()
	if err == nil {
		t.Fatal("a faulty prompt file is a command")
	}
	r.Explain("/broken", err)
	shows(err.Error(), "broken.md is not UTF-8")
}
