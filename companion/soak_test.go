//go:build unix

package companion

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"agent/internal/channel"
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

var soakTurns = flag.Int("turns", 100, "the length of the soak, a multiple of 100")

// patience only bounds a test that is failing.
const patience = time.Minute

// chores are the prompts of a soak, in turn. The model makes the call that a prompt spells.
var chores = []string{
	`read {"path":"notes.txt"}`, `channel_send {"channel":"builtin.web","text":"a plot","attachments":["plot.png"]}`,
	`shell {"command":"cat notes.txt"}`, `read {"path":"out.txt"}`, `write {"path":"out.txt","content":"TURN"}`, "hang",
	`task {"prompt":"talk"}`, `grep {"pattern":"note"}`, `shell {"command":"sleep 600"}`, "talk",
}

func doChore(req modeltest.Request) modeltest.Step {
	tool, arguments, _ := strings.Cut(req.Last().Text, " ")
	switch {
	case req.Last().Role == "user" && strings.HasPrefix(arguments, "{"):
		return modeltest.Step{Calls: []modeltest.Call{{Name: tool, Arguments: arguments}}}
	case tool == "hang":
		return modeltest.Step{Text: "so far", Hang: true}
	}
	return modeltest.Step{Text: strings.Repeat("Some **words**. ", 20)}
}

// soak is a terminal's host and its companion, in which all is real but the model.
type soak struct {
	*testing.T
	model  *modeltest.Server
	host   *host.Host
	server *Server
	client http.Client
	// shown stays claimed, as in a terminal. The session idle is opened for each use.
	shown session.Held
	idle  string
	seen  map[string]uint64
	// tabs has a function that closes each open tab, the oldest first.
	tabs []func()
}

func TestASoakLeaksNothing(t *testing.T) {
	s := startSoak(t)
	const period = 50 // the turns after which all has happened, and the window is empty again
	for turn := range period {
		s.turn(turn)
	}
	before := s.rest(footprint{goroutines: 1 << 20, descriptors: 1 << 20})
	t.Logf("after %d turns: %+v", period, before)
	var after footprint
	for turn := period; turn < *soakTurns; turn++ {
		if s.turn(turn); (turn+1)%500 == 0 || turn+1 == *soakTurns {
			after = s.rest(before)
			t.Logf("after %d turns: %+v", turn+1, after)
		}
	}
	if after.heapKiB > before.heapKiB+512 {
		t.Errorf("the heap grew from %d to %d KiB", before.heapKiB, after.heapKiB)
	}
}

func startSoak(t *testing.T) *soak {
	s := &soak{T: t, model: modeltest.Serve(t, modeltest.Answers(doChore)), seen: map[string]uint64{}}
	s.client.Transport = &http.Transport{DisableKeepAlives: true}
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	s.must(err)
	var plot bytes.Buffer
	s.must(png.Encode(&plot, image.NewGray(image.Rect(0, 0, 64, 64))))
	s.must(os.WriteFile(filepath.Join(workspace, "plot.png"), plot.Bytes(), 0o644))
	s.must(os.WriteFile(filepath.Join(workspace, "notes.txt"), bytes.Repeat([]byte("a note\n"), 50), 0o644))
	s.must(os.WriteFile(filepath.Join(workspace, "out.txt"), []byte("none yet"), 0o644))
	rules, err := policy.New([]string{"shell", "edit"}, nil)
	s.must(err)
	endpoint := s.model.Endpoint()
	agent := &harness.Agent{
		Model: chat.New(endpoint), Name: endpoint.Name, ContextWindow: 100_000, Policy: rules,
		Workspace: workspace, Environ: []string{"PATH=" + os.Getenv("PATH")},
	}
	data := t.TempDir()
	s.host = host.New(host.Options{Kind: session.Terminal, Attended: true, Workspace: host.Workspace{
		Store: store.New(data, workspace),
		Agent: func(transcript.Setting) (*harness.Agent, error) { return agent, nil },
		Jobs:  tool.NewJobs(), Connectors: func(context.Context) []channel.Connector { return nil },
	}})
	s.server = New(Options{Host: s.host, DataDir: data, Approvals: true})
	t.Cleanup(func() {
		s.closeTabs(0)
		s.must(errors.Join(s.server.Close(), s.host.Close()))
	})
	s.must(s.server.Listen(0))
	s.shown, err = s.host.Open(t.Context(), session.Open{})
	s.must(err)
	idle, err := s.host.Add()
	s.must(err)
	s.idle = idle.ID
	return s
}

func (s *soak) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// turn opens a tab, closes an old one, and sees one chore through as a page would.
func (s *soak) turn(n int) {
	id, chore := s.shown.ID(), strings.Replace(chores[n%len(chores)], "TURN", fmt.Sprint(n), 1)
	if n%50 >= 40 {
		id = s.idle
	}
	s.openTab(id, n)
	s.closeTabs(4)
	s.do("POST", id, "/messages", messageRequest{Text: chore})

	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	want, ended := transcript.Completed, errors.New("ended")
	stop := func() {
		want = transcript.Interrupted
		s.must(session.Do(ctx, s.host.Session(id), session.Stop{}))
	}
	err := s.host.Session(id).Follow(ctx, s.seen[id], func(e transcript.Event) error {
		s.seen[id] = max(s.seen[id], e.Seq)
		switch body := e.Body.(type) {
		case transcript.Approval:
			s.do("POST", id, "/approvals/"+body.ID, session.Decide{Choice: transcript.AllowOnce})
		case transcript.Delivery:
			s.do("GET", id, "/assets/"+body.Files[0].ID, nil)
		case transcript.Delta:
			if chore == "hang" && want == transcript.Completed {
				stop()
			}
		case transcript.ToolStart:
			if strings.Contains(chore, "sleep") {
				stop()
			}
		case transcript.ToolResult:
			if body.State != transcript.CallOK && want == transcript.Completed {
				return fmt.Errorf("the call gave %+v", body)
			}
		case transcript.Result:
			if body.Status != want {
				return fmt.Errorf("it ended as %+v", body)
			}
			return ended
		}
		return nil
	})
	if !errors.Is(err, ended) {
		s.Fatalf("turn %d, %s: %v", n, chore, err)
	}
	if n%50 == 49 {
		s.must(session.Do(ctx, s.shown, session.Compact{}))
	}
	s.model.Forget()
}

func (s *soak) request(ctx context.Context, method, id, route string, body any) *http.Response {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // it is a struct of strings
	}
	req, err := http.NewRequestWithContext(ctx, method, "http://"+s.server.Address()+"/api/sessions/"+id+route, bytes.NewReader(data))
	s.must(err)
	req.Header.Set("Authorization", "Bearer "+s.server.tokens.owner)
	response, err := s.client.Do(req)
	s.must(err)
	if response.StatusCode != http.StatusOK {
		answer, _ := io.ReadAll(response.Body)
		s.Fatalf("%s %s gives %s: %s", method, route, response.Status, answer)
	}
	return response
}

func (s *soak) do(method, id, route string, body any) {
	response := s.request(s.Context(), method, id, route, body)
	defer response.Body.Close()
	_, err := io.Copy(io.Discard, response.Body)
	s.must(err)
}

// openTab follows a session. One tab in seven takes the bare events, and one in three never reads.
func (s *soak) openTab(id string, n int) {
	route := "/events?view=entries"
	if n%7 == 0 {
		route = "/events"
	}
	ctx, leave := context.WithCancel(s.Context())
	response := s.request(ctx, "GET", id, route, nil)
	var reading sync.WaitGroup
	if n%3 != 0 {
		reading.Go(func() { _, _ = io.Copy(io.Discard, response.Body) })
	}
	s.tabs = append(s.tabs, func() {
		leave()
		reading.Wait()
		_ = response.Body.Close()
	})
}

func (s *soak) closeTabs(keep int) {
	for ; len(s.tabs) > keep; s.tabs = s.tabs[1:] {
		s.tabs[0]()
		s.tabs[0] = nil
	}
}

type footprint struct{ goroutines, descriptors, heapKiB int }

// rest closes the tabs, waits until the process holds no more goroutines and
// descriptors than most, and measures it.
func (s *soak) rest(most footprint) footprint {
	s.closeTabs(0)
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		http.DefaultClient.CloseIdleConnections() // those to the model
		stacks := make([]byte, 1<<20)
		stacks = stacks[:runtime.Stack(stacks, true)]
		open, err := os.ReadDir("/dev/fd")
		s.must(err)
		now := footprint{goroutines: runtime.NumGoroutine(), descriptors: len(open)}
		connected := bytes.Contains(stacks, []byte("http.(*conn)")) || bytes.Contains(stacks, []byte("http.(*persistConn)"))
		if !connected && now.goroutines <= most.goroutines && now.descriptors <= most.descriptors {
			// Only now are files that nobody closed collected. The second cycle empties the pools.
			runtime.GC()
			runtime.GC()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			now.heapKiB = int(memory.HeapAlloc >> 10)
			return now
		}
		if time.Now().After(deadline) {
			s.Fatalf("%+v has grown to %+v:\n%s", most, now, stacks)
		}
	}
}
