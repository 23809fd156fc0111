package tui

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"
	"go.uber.org/goleak"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/host"
	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/store"
)

const (
	patience  = time.Minute
	armedHint = "Enter to confirm"
	idleHint  = "/help for keys"
)

// The highlighter's regular expressions share a clock, which stops by itself.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

// fakeBrowser is a companion that records what it is asked to show.
type fakeBrowser struct {
	lines []string
	shown chan string
}

func (b *fakeBrowser) Show(_, deliveryID string) ([]string, error) {
	b.shown <- deliveryID
	return b.lines, nil
}

func (b *fakeBrowser) OpenQuestion(q transcript.Question) ([]string, error) {
	b.shown <- q.ID
	return []string{"Open this link:", question.Link(q, "http://"+b.Address())}, nil
}

func (b *fakeBrowser) Opened() <-chan struct{} { return nil }

func (b *fakeBrowser) Address() string { return "127.0.0.1:4747" }

// user sits at a terminal that has the real host, store and tools behind it.
type user struct {
	t         testing.TB
	options   Options
	workspace string
	agent     harness.Agent
	host      *host.Host
	session   session.Held
	browser   *fakeBrowser
	// These are what the host's workspace has, and may be set before Start.
	room        channel.Connector
	rules       ruleBook
	servers     *mcp.Servers
	promptFiles func() ([]project.Command, []error)

	screen *testScreen
	cancel context.CancelFunc
	ended  chan struct{}
	err    error
}

// prepare makes a session, and leaves the terminal to be started.
func prepare(t testing.TB, turns ...turn) *user {
	t.Helper()
	u := &user{t: t, browser: &fakeBrowser{[]string{"Opened in your browser."}, make(chan string, 10)}}
	var err error
	u.workspace, err = filepath.EvalSymlinks(t.TempDir())
	u.must(err)
	rules, err := policy.New(nil, nil)
	u.must(err)
	profiles, err := policy.NewProfiles(nil)
	u.must(err)
	jobs := tool.NewJobs()
	t.Cleanup(jobs.Close)
	u.servers = mcp.Start(nil, mcp.Options{})
	t.Cleanup(u.servers.Close)
	u.promptFiles = func() ([]project.Command, []error) { return nil, nil }
	u.agent = harness.Agent{
		Model: &script{turns: turns}, Name: "test/script", ContextWindow: 10_000_000, Images: true,
		Workspace: u.workspace, Environ: []string{"PATH=" + os.Getenv("PATH")}, Policy: rules, Profiles: profiles, Jobs: jobs,
	}
	sessions := store.New(t.TempDir(), u.workspace)
	u.host = host.New(host.Options{Kind: session.Terminal, Attended: true, Workspace: host.Workspace{
		Store: sessions, Checkpoints: newCheckpoints(t, u.workspace, sessions), Agent: u.agentFor, Jobs: jobs, Connectors: u.connectors,
		Rules: &u.rules, Commands: func(context.Context, string) ([]project.Command, []error) { return u.promptFiles() },
		MCP:          func() *mcp.Servers { return u.servers },
		VisitorAgent: func(channel.Address) (*harness.Agent, error) { return &u.agent, nil },
	}})
	t.Cleanup(func() { u.must(u.host.Close()) })
	u.session, err = u.host.Open(t.Context(), session.Open{})
	u.must(err)
	u.options = Options{Session: u.session, Host: u.host, Companion: u.browser, Workspace: u.workspace, ReadText: config.ReadText}
	return u
}

// agentFor knows the provider "test" alone.
func (u *user) agentFor(setting transcript.Setting) (_ *harness.Agent, err error) {
	agent := u.agent
	agent.Name, agent.Effort = cmp.Or(setting.Model, agent.Name), setting.Effort
	if !strings.HasPrefix(agent.Name, "test/") {
		return nil, errors.New("there is no such provider")
	}
	agent.Profile, err = agent.Profiles.Find(setting.Profile)
	return &agent, err
}

func startTUI(t *testing.T, turns ...turn) *user {
	t.Helper()
	t.Parallel()
	return prepare(t, turns...).StartEmpty()
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// call sends a command to the first session, as another client would. It works after that session has been released too.
func call[R any](u *user, command session.Returning[R]) R {
	u.t.Helper()
	result, err := session.Call(u.t.Context(), u.host.Session(u.session.ID()), command)
	u.must(err)
	return result
}

func (u *user) savedDraft() string {
	draft, _ := session.Call(context.Background(), u.session, session.ReadDraft{})
	return draft.Text
}

// Start opens a terminal of 80 by 24, and waits for its first frame.
func (u *user) Start() *user {
	u.t.Helper()
	u.screen = newTestScreen(80, 24, u.savedDraft)
	options, ended := u.options, make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	options.Screen, u.cancel, u.ended = u.screen, cancel, ended
	go func() {
		defer close(ended)
		u.err = Run(ctx, options)
	}()
	u.t.Cleanup(func() {
		cancel()
		<-ended
	})
	u.Until("a frame", func(p picture) bool { return p.frames > 0 || p.restored })
	return u
}

// StartEmpty is Start for an empty session. It waits for the welcome, from which on events count as new.
func (u *user) StartEmpty() *user {
	u.t.Helper()
	u.Start().Sees("Say what you want")
	return u
}

// Ends waits for Run to return with the terminal restored.
func (u *user) Ends() error {
	u.t.Helper()
	u.Until("the terminal restored", func(p picture) bool { return p.restored })
	<-u.ended
	return u.err
}

func (u *user) Until(what string, holds func(picture) bool) picture {
	u.t.Helper()
	for timeout := time.After(patience); ; {
		p, changed := u.screen.look()
		if holds(p) {
			return p
		}
		select {
		case <-changed:
		case <-timeout:
			u.t.Fatalf("waited for %s, and saw:\n%s", what, p)
		}
	}
}

// Sees waits for a frame that has all of texts.
func (u *user) Sees(texts ...string) picture {
	u.t.Helper()
	return u.Until(strings.Join(texts, " and "), func(p picture) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(p.String(), text) })
	})
}

func (u *user) SeesNo(text string) {
	u.t.Helper()
	u.Until("no "+text, func(p picture) bool { return !strings.Contains(p.String(), text) })
}

// Press presses the keys at one moment, however long the screen's queue keeps them waiting.
func (u *user) Press(keys ...tcell.Key) {
	var events []tcell.Event
	for _, key := range keys {
		events = append(events, tcell.NewEventKey(key, 0, tcell.ModNone))
	}
	for _, event := range events {
		u.Post(event)
	}
}

// Type sends text as a terminal does, where a line feed is Ctrl+J.
func (u *user) Type(text string) {
	for _, r := range text {
		if r == '\n' {
			u.screen.InjectKey(tcell.KeyCtrlJ, 0, tcell.ModCtrl)
		} else {
			u.screen.InjectKey(tcell.KeyRune, r, tcell.ModNone)
		}
	}
}

func (u *user) Post(event tcell.Event) {
	u.screen.PostEventWait(event) //nolint:staticcheck // the simulation's queue is short, and PostEvent drops
}

func (u *user) Paste(text string) {
	u.Post(tcell.NewEventPaste(true))
	u.Type(text)
	u.Post(tcell.NewEventPaste(false))
}

func (u *user) Submit(text string) {
	u.Type(text)
	u.Press(tcell.KeyEnter)
}

// Allow waits for an armed approval that shows texts, and allows it once.
func (u *user) Allow(texts ...string) {
	u.t.Helper()
	u.Sees(append(texts, armedHint)...)
	u.Press(tcell.KeyRight, tcell.KeyEnter)
}

// HasDraft waits for a frame with text as the saved draft. A draft is saved before it
// is drawn, so asking the session would leave the next step an older frame to read.
func (u *user) HasDraft(text string) {
	u.t.Helper()
	u.Until("the draft "+text, func(p picture) bool { return p.draft == text })
}

func (u *user) WriteFile(name, content string) {
	u.t.Helper()
	u.must(os.WriteFile(filepath.Join(u.workspace, name), []byte(content), 0o600))
}

// recorded returns the session's records of one type.
func recorded[B transcript.Body](u *user) []B {
	u.t.Helper()
	var bodies []B
	for _, e := range call(u, session.ReadAll{}) {
		if body, is := e.Body.(B); is {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// Decided checks every answer that has been given to an approval.
func (u *user) Decided(want ...transcript.Choice) {
	u.t.Helper()
	var got []transcript.Choice
	for _, decision := range recorded[transcript.Decision](u) {
		got = append(got, decision.Choice)
	}
	if !slices.Equal(got, want) {
		u.t.Fatalf("the answers are %v, want %v", got, want)
	}
}
