package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agent/internal/channel"
	"agent/internal/harness"
	"agent/internal/host"
	"agent/internal/media"
	"agent/internal/model/chat"
	"agent/internal/model/modeltest"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience only bounds a test that is failing.
const patience = 3 * time.Minute

// rig is a terminal's host with one claimed session, in which all is real but the model.
type rig struct {
	*testing.T
	ctx     context.Context
	server  *modeltest.Server
	agent   *harness.Agent
	options host.Options
	host    *host.Host
	session session.Held
	id      string
	// seen is the last record that a wait has passed.
	seen uint64
}

func start(t *testing.T, script modeltest.Script, changes ...func(*rig)) *rig {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, server: modeltest.Serve(t, script)}
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	r.must(err)
	endpoint := r.server.Endpoint()
	r.agent = &harness.Agent{
		Model: chat.New(endpoint), Name: endpoint.Name, ContextWindow: 100_000, Images: true,
		Workspace: workspace, Environ: []string{"PATH=" + os.Getenv("PATH")}, RetryWait: time.Millisecond,
	}
	r.options = host.Options{Kind: session.Terminal, Attended: true, Workspace: host.Workspace{
		Store: store.New(t.TempDir(), workspace),
		Agent: func(transcript.Setting) (*harness.Agent, error) { return r.agent, nil },
		Jobs:  tool.NewJobs(), Connectors: noConnectors, ForgetVisitor: func(context.Context, store.Info) error { return nil },
	}}
	r.options.Workspace.Checkpoints = newCheckpoints(t, workspace, r.options.Workspace.Store)
	denies()(r)
	for _, change := range changes {
		change(r)
	}
	r.write("plot.png", picture(8, 8))
	r.host = host.New(r.options)
	t.Cleanup(func() { r.must(r.host.Close()) })
	r.session, err = r.host.Open(ctx, session.Open{})
	r.must(err)
	r.id = r.session.ID()
	return r
}

func noConnectors(context.Context) []channel.Connector { return nil }

func yes(r *rig)      { r.agent.Yes = true }
func headless(r *rig) { r.options.Kind, r.options.Attended = session.Headless, false }

func denies(rules ...string) func(*rig) {
	return func(r *rig) {
		var err error
		r.agent.Policy, err = policy.New(nil, rules)
		r.must(err)
	}
}

// restart stands for quitting and continuing in a new process.
func (r *rig) restart() {
	r.Helper()
	r.must(r.host.Close())
	r.host = host.New(r.options)
	var err error
	r.session, err = r.host.Open(r.ctx, session.Open{ID: r.id})
	r.must(err)
}

// crash goes on with what the disk holds now, as if the process had been killed.
func (r *rig) crash() {
	r.Helper()
	snapshot, err := session.Call(r.ctx, r.unopened(), session.Snapshot{})
	r.must(err)
	defer snapshot.Close()
	r.options.Workspace.Store = store.New(r.TempDir(), r.agent.Workspace)
	_, err = r.options.Workspace.Store.Import(snapshot, nil)
	r.must(err)
	r.restart()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("got %.2000s, want %.2000s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Fatalf("%q is not in %.2000q", part, text)
		}
	}
}

func (r *rig) lacks(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.Fatalf("%q is in %.2000q", part, text)
		}
	}
}

func (r *rig) refused(err error, code session.Code) {
	r.Helper()
	if err == nil || host.Explain(err).Code != code {
		r.Fatalf("got the error %v, want one with the code %v", err, code)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.agent.Workspace, name) }

func (r *rig) write(name string, data []byte) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), data, 0o644))
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(r.path(name))
	return err == nil
}

func (r *rig) say(text string) {
	r.Helper()
	r.must(r.do(session.Say{Text: text}))
}

func (r *rig) submit(msg session.Submit) session.Receipt {
	r.Helper()
	receipt, err := session.Call(r.ctx, r.session, msg)
	r.must(err)
	return receipt
}

// run says text and waits for its run to complete.
func (r *rig) run(text string) transcript.Result {
	r.Helper()
	r.say(text)
	return r.ends(transcript.Completed)
}

func (r *rig) ends(status transcript.Status) transcript.Result {
	r.Helper()
	result := next[transcript.Result](r)
	if result.Status != status {
		r.Fatalf("the run ended as %+v, want %s", result, status)
	}
	return result
}

// answer waits for an approval and decides it.
func (r *rig) answer(choice transcript.Choice) transcript.Approval {
	r.Helper()
	approval := next[transcript.Approval](r)
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: choice}))
	return approval
}

var errFound = errors.New("found")

// next waits for the first B after what earlier waits have passed.
func next[B transcript.Body](r *rig) (body B) {
	r.Helper()
	err := r.unopened().Follow(r.ctx, r.seen, func(e transcript.Event) error {
		r.seen = max(r.seen, e.Seq)
		var found bool
		if body, found = e.Body.(B); found {
			return errFound
		}
		return nil
	})
	if !errors.Is(err, errFound) {
		r.Fatalf("waiting for a %s: %v", body.Type(), err)
	}
	return body
}

// streams waits until the reply so far is text.
func (r *rig) streams(text string) {
	r.Helper()
	var fold transcript.Fold
	err := r.unopened().Follow(r.ctx, 0, func(e transcript.Event) error {
		fold.Apply(e)
		if reply, _ := fold.Reply(); reply == text {
			return errFound
		}
		return nil
	})
	if !errors.Is(err, errFound) {
		r.Fatalf("waiting for the reply %q: %v", text, err)
	}
}

// requested waits until the server has had n requests.
func (r *rig) requested(n int) {
	r.Helper()
	for len(r.server.Requests()) < n {
		r.must(r.ctx.Err())
		time.Sleep(time.Millisecond)
	}
}

func (r *rig) lastRequest() modeltest.Request { return r.server.LastRequest() }

func (r *rig) events() []transcript.Event {
	r.Helper()
	events, err := session.Call(r.ctx, r.unopened(), session.ReadAll{})
	r.must(err)
	return events
}

func all[B transcript.Body](r *rig) (bodies []B) {
	r.Helper()
	for _, e := range r.events() {
		if body, ok := e.Body.(B); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// only returns the session's one B.
func only[B transcript.Body](r *rig) B {
	r.Helper()
	bodies := all[B](r)
	if len(bodies) != 1 {
		r.Fatalf("want one %T, got %+v", *new(B), bodies)
	}
	return bodies[0]
}

func none[B transcript.Body](r *rig) {
	r.Helper()
	if bodies := all[B](r); len(bodies) > 0 {
		r.Fatalf("want no %T, got %+v", *new(B), bodies)
	}
}

func (r *rig) fold() *transcript.Fold {
	r.Helper()
	var fold transcript.Fold
	for _, e := range r.events() {
		fold.Apply(e)
	}
	return &fold
}

// shows requires the whole transcript, each entry as "kind: text" or "tool: state".
func (r *rig) shows(want ...string) {
	r.Helper()
	var got []string
	for _, entry := range r.fold().Entries {
		got = append(got, string(entry.Kind)+": "+strings.TrimSpace(entry.Text)+string(entry.Card.State))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the transcript is\n%.80q, want\n%.80q", got, want)
	}
}

func (r *rig) asset(file transcript.File) []byte {
	r.Helper()
	stored, err := session.Call(r.ctx, r.unopened(), session.ReadAsset{FileID: file.ID})
	r.must(err)
	return stored.Data
}

type args = map[string]any

func web(text string, attachments ...string) args {
	return args{"channel": transcript.WebChannel, "text": text, "attachments": attachments}
}

func tui(text string, attachments ...string) args {
	return args{"channel": transcript.TerminalChannel, "text": text, "attachments": attachments}
}

func sends(request args) modeltest.Script { return modeltest.Calls("channel_send", request) }

func picture(width, height int) []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))) // a buffer takes every write
	return data.Bytes()
}

func pictureFile(size int) []media.File {
	return []media.File{{Name: "a.png", Type: "image/png", Data: picture(size, size)}}
}
