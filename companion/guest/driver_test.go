package guest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agent/companion"
	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/host"
	"agent/internal/model/chat"
	"agent/internal/model/modeltest"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// rig is a process that serves the routes "support", "sales" and, by a command that
// repeats its input, "echo". All is real but the model, and a clock that can be put forward.
type rig struct {
	*testing.T
	*process
	ctx      context.Context
	model    *modeltest.Server
	agent    harness.Agent
	data     string
	settings config.GuestSettings
	client   *http.Client
	origin   string
	ahead    atomic.Int64
	warnings chan error
}

type process struct {
	store *store.Store
	host  *host.Host
	chat  *Chat
}

func start(t *testing.T, script modeltest.Script, changes ...func(*config.GuestSettings)) *rig {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // this only bounds a test that is failing
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, model: modeltest.Serve(t, script), data: t.TempDir(), warnings: make(chan error, 100)}
	r.client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	endpoint := r.model.Endpoint()
	rules, err := policy.New(nil, nil)
	r.must(err)
	r.agent = harness.Agent{
		Model: chat.New(endpoint), Name: endpoint.Name, ContextWindow: 100_000, Policy: rules, Yes: true,
		Workspace: t.TempDir(), Environ: []string{"PATH=" + os.Getenv("PATH")},
	}
	defaults, err := config.Load(func(name string) string { return map[string]string{"AGENT_HOME": r.data}[name] }, "")
	r.must(err)
	r.settings, err = defaults.GuestSettings()
	r.must(err)
	for _, change := range changes {
		change(&r.settings)
	}
	r.listen()
	return r
}

// parrot repeats what it is told.
func parrot() modeltest.Script {
	return modeltest.Answers(func(req modeltest.Request) modeltest.Step { return modeltest.Step{Text: "re: " + req.Last().Text} })
}

// another is a further process in the same workspace, which does not listen.
func (r *rig) another() *process {
	p := &process{store: store.New(r.data, r.agent.Workspace)}
	var others *companion.Server
	socket := func() (string, error) { return others.Socket() }
	p.host = host.New(host.Options{Kind: session.Terminal, Attended: true, Socket: socket, Workspace: host.Workspace{
		Store: p.store, Jobs: tool.NewJobs(),
		ForgetVisitor: func(context.Context, store.Info) error { return nil },
		Agent:         func(transcript.Setting) (*harness.Agent, error) { return &r.agent, nil },
		VisitorAgent: func(address channel.Address) (*harness.Agent, error) {
			agent := r.agent
			if strings.HasPrefix(address.Conversation, "echo:") {
				agent.Command = []string{"cat"}
			}
			return &agent, nil
		},
		Connectors: func(ctx context.Context) []channel.Connector {
			if web := p.chat.Connector(ctx); web != nil {
				return []channel.Connector{web}
			}
			return nil
		},
	}})
	p.chat = New(Options{
		Host: p.host, Store: p.store, Settings: r.settings, Routes: map[string]config.Target{"support": {}, "sales": {}, "echo": {}},
		Socket: func() (string, error) { return others.Socket() }, Warn: func(err error) { r.warnings <- err },
	})
	p.chat.now = r.now
	others = companion.New(companion.Options{Host: p.host, Guest: p.chat, DataDir: r.data})
	r.Cleanup(func() {
		r.stop(p)
		r.must(others.Close())
	})
	return p
}

func (r *rig) listen() {
	r.process = r.another()
	address, err := r.chat.Listen(0)
	r.must(err)
	r.origin = "http://" + address
}

func (r *rig) stop(p *process) {
	r.must(p.host.Close())
	r.must(p.chat.Close())
}

func (r *rig) restart() {
	r.stop(r.process)
	r.listen()
}

func (r *rig) now() time.Time       { return time.Now().Add(time.Duration(r.ahead.Load())) }
func (r *rig) pass(d time.Duration) { r.ahead.Add(int64(d)) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("got %.1000s, want %.1000s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// holds wants each part in text or, if it starts with "!", not.
func (r *rig) holds(text any, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(fmt.Sprint(text), part) == absent {
			r.Fatalf("%q should be absent: %v, in %.1000q", part, absent, fmt.Sprint(text))
		}
	}
}

func (r *rig) until(holds func() bool) {
	r.Helper()
	for ; !holds(); time.Sleep(5 * time.Millisecond) {
		r.must(r.ctx.Err())
	}
}

// browser keeps the one cookie that it is given, whatever that says of its life.
type browser struct {
	*rig
	route  string
	cookie *http.Cookie
	header []string
}

// stranger has no cookie, and sends these names and values as headers.
func (r *rig) stranger(route string, header ...string) *browser {
	return &browser{r, route, nil, header}
}

func (r *rig) visitor(route string) *browser {
	r.Helper()
	b := r.stranger(route)
	b.open("").is(200)
	return b
}

// with is a copy of the browser that sends other headers.
func (b *browser) with(header ...string) *browser { return &browser{b.rig, b.route, b.cookie, header} }

// on is a copy of the browser at another route.
func (b *browser) on(route string) *browser { return &browser{b.rig, route, b.cookie, b.header} }

type response struct {
	*http.Response
	rig  *rig
	text string
	json struct {
		Data        object
		Error, Code string
	}
}

// do sends a string or a reader as it is, and any other body as JSON.
func (b *browser) do(method, path string, body any) *response {
	b.Helper()
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case io.Reader:
		content = body
	case string:
		content = strings.NewReader(body)
	default:
		data, err := transcript.JSON(body)
		b.must(err)
		content = strings.NewReader(string(data))
	}
	if strings.HasPrefix(path, "/") {
		path = b.origin + path
	}
	req, err := http.NewRequestWithContext(b.ctx, method, path, content)
	b.must(err)
	for i := 0; i < len(b.header); i += 2 {
		req.Header.Add(b.header[i], b.header[i+1])
	}
	if b.cookie != nil {
		req.AddCookie(b.cookie)
	}
	got := &response{rig: b.rig}
	got.Response, err = b.client.Do(req) //nolint:bodyclose // a stream stays open until the test ends
	b.must(err)
	b.Cleanup(func() { _ = got.Body.Close() })
	for _, cookie := range got.Cookies() {
		b.cookie = cookie
	}
	if got.Header.Get("Content-Type") != "text/event-stream" {
		text, err := io.ReadAll(got.Body)
		b.must(err)
		got.text = string(text)
		if got.Header.Get("Content-Type") == "application/json" && method != "HEAD" {
			b.must(json.Unmarshal(text, &got.json))
		}
	}
	return got
}

func (b *browser) open(query string) *response { return b.do("GET", chatPath+b.route+query, nil) }
func (b *browser) post(body any) *response     { return b.do("POST", basePath+"/messages", body) }
func (b *browser) say(text string) *response {
	return b.post(object{"identity": b.route, "text": text})
}

func (b *browser) sayOnce(text, key string) *response {
	return b.post(object{"identity": b.route, "text": text, "client_message_id": key})
}

func (b *browser) rotate(code string) *response {
	return b.do("POST", basePath+"/session/rotate", object{"identity": b.route, "entry_code": code})
}

func (b *browser) answer(q object, body any) *response {
	return b.do("POST", fmt.Sprint(basePath, "/questions/", q["interaction_id"], "/answer"), body)
}

func (b *browser) connect() *response { return b.do("GET", basePath+"/stream?identity="+b.route, nil) }

// conversation is the address that the owner would find in the list of sessions.
func (b *browser) conversation() string {
	var v store.Visit
	b.must(b.chat.listening.Load().file.View(func(tx *store.GuestTx) { v, _ = tx.Visits().Get(digest(b.cookie.Value)) }))
	return v.Conversation()
}

func (b *browser) session() string { return b.store.ConversationID(Name, b.conversation()) }

func (r *response) is(status int, parts ...string) *response {
	r.rig.Helper()
	if r.StatusCode != status {
		r.rig.Fatalf("got %d %.500s, want %d", r.StatusCode, r.text, status)
	}
	r.rig.holds(r.text, parts...)
	return r
}

// refused wants the envelope of a failure.
func (r *response) refused(status int, code string) *response {
	r.rig.Helper()
	r.is(status)
	r.rig.equal([]any{r.json.Code, r.json.Error != "", len(r.Cookies()) > 0 && status == 401}, []any{code, true, false})
	return r
}

// refusedPage wants a page that does nothing, and no cookie.
func (r *response) refusedPage(status int, code string) *response {
	r.rig.Helper()
	r.is(status, `<meta name="tai42-refusal-code" content="`+code+`">`, "!<script", "!<style", "!<a ")
	r.rig.equal([]any{r.Header.Get("Content-Type"), r.Header.Get("Referrer-Policy"), r.Header.Get("Content-Security-Policy"), len(r.Cookies())},
		[]any{"text/html; charset=utf-8", "no-referrer", "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'none'; style-src 'self'", 0})
	return r
}

// feed is an open stream.
type feed struct {
	*rig
	body    io.Closer
	lines   *bufio.Reader
	backlog []string
}

// replay is a stream from its start, with backlog and live frames alike.
func (b *browser) replay() *feed {
	b.Helper()
	got := b.connect().is(200)
	return &feed{rig: b.rig, body: got.Body, lines: bufio.NewReader(got.Body)}
}

// listen is a stream past its backlog.
func (b *browser) listen() *feed {
	b.Helper()
	f := b.replay()
	for event, data := f.frame(); event != "chat.backlog_done"; event, data = f.frame() {
		f.backlog = append(f.backlog, summary(event, data))
	}
	return f
}

func summary(event string, data object) string {
	if event == "chat.message" {
		return fmt.Sprint(data["direction"], " ", data["text"])
	}
	return event
}

func (f *feed) frame() (event string, data object) {
	f.Helper()
	for {
		line, err := f.lines.ReadString('\n')
		f.must(err)
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
		case field == "event":
			event = value
		case field == "data":
			f.must(json.Unmarshal([]byte(value), &data))
		case line == "\n" && event != "":
			return event, data
		}
	}
}

// gets wants these frames next, and returns the last.
func (f *feed) gets(summaries ...string) (data object) {
	f.Helper()
	for _, want := range summaries {
		var event string
		if event, data = f.frame(); event == "chat.backlog_done" {
			event, data = f.frame()
		}
		f.equal(summary(event, data), want)
	}
	return data
}

// ends wants no further frame.
func (f *feed) ends() {
	f.Helper()
	rest, err := io.ReadAll(f.lines)
	f.must(err)
	f.holds(string(rest), "!data:")
}

// says returns once the model has replied.
func (b *browser) says(text string) {
	b.Helper()
	f := b.listen()
	b.say(text).is(200)
	f.gets("in "+text, "out re: "+text)
	b.must(f.body.Close())
}

// guestFile is the bytes of the guest file.
func (r *rig) guestFile() string {
	paths, err := filepath.Glob(filepath.Join(r.data, "sessions", "*", "guest-chat.db"))
	r.must(err)
	data, err := os.ReadFile(paths[0])
	r.must(err)
	return string(data)
}
