package harness

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/internal/undo"
	"agent/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type modelFunc func(model.Request, func(transcript.Delta)) (model.Reply, error)

func (f modelFunc) Stream(_ context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	return f(req, onDelta)
}

var sendPlot = transcript.Call{Name: "channel_send", Arguments: []byte(`{"channel":"builtin.web","attachments":["plot.png"]}`)}

// newAgent has plot.png in its workspace, and no model yet.
func newAgent(t *testing.T) *Agent {
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	plot, err := os.ReadFile("../media/testdata/plain.png")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(workspace, "plot.png"), plot, 0o644))
	rules, err := policy.New(nil, nil)
	must(t, err)
	return &Agent{Name: "test/a", ContextWindow: 100_000, Images: true, Workspace: workspace, Policy: rules, RetryWait: 1}
}

func newSession(t fataler, st *store.Store) *store.Session {
	id, err := st.Create(false)
	must(t, err)
	session, err := st.Open(id)
	must(t, err)
	return session
}

// runSend runs a turn that sends the plot, and does not conclude it.
func runSend(ctx context.Context, t *testing.T, session *store.Session) error {
	agent := newAgent(t)
	agent.Yes = true
	agent.Model = modelFunc(func(req model.Request, _ func(transcript.Delta)) (model.Reply, error) {
		if len(req.Messages) == 1 {
			return model.Reply{Calls: []transcript.Call{sendPlot}}, nil
		}
		return model.Reply{Text: "Sent."}, nil
	})
	start, err := session.Append(transcript.User{ID: "m", Text: "send"})
	must(t, err)
	return agent.Run(ctx, Turn{Session: session, Start: start})
}

// fuse is cancelled just after it has been found alive so many times.
type fuse struct {
	context.Context
	cancel func()
	left   int
}

func (f *fuse) Err() error {
	err := f.Context.Err()
	if f.left--; f.left == 0 {
		f.cancel()
	}
	return err
}

// A cancellation just after the channel's last look at ctx is one during the commit.
func TestWheneverASendIsCancelledItHasBothADeliveryAndAReceiptOrNeither(t *testing.T) {
	outcomes := map[string]bool{}
	for checks := 1; !outcomes["completed: delivered"]; checks++ {
		session := newSession(t, store.New(t.TempDir(), "/home/user/project"))
		defer session.Close()
		ctx, cancel := context.WithCancel(t.Context())
		Conclude(session, 1, runSend(&fuse{ctx, cancel, checks}, t, session), transcript.Changes{})
		cancel()

		events, err := session.Records(0, store.End)
		must(t, err)
		var delivery, answer string
		for _, e := range events {
			switch body := e.Body.(type) {
			case transcript.Delivery:
				delivery = body.ID
			case transcript.ToolResult:
				answer = body.Text
			}
		}
		result := events[len(events)-1].Body.(transcript.Result)
		if strings.Join(result.Deliveries, "") != delivery || strings.Contains(answer, `"delivery_id":"`+delivery) != (delivery != "") {
			t.Fatalf("after %d checks, the delivery %q has the answer %q and the result %+v", checks, delivery, answer, result)
		}
		if delivery != "" {
			answer = "delivered"
		}
		outcomes[string(result.Status)+": "+answer] = true
	}
	for _, answer := range []string{neverStarted, "interrupted before it finished", "delivered"} {
		if !outcomes["interrupted: "+answer] {
			t.Errorf("no cancellation gave %q: %v", answer, outcomes)
		}
	}
}

func TestACrashJustAfterTheCommitStillGivesTheReceipt(t *testing.T) {
	session := newSession(t, store.New(t.TempDir(), "/home/user/project"))
	defer session.Close()
	anchor := transcript.Anchor{Seq: 2}
	for _, body := range []transcript.Body{transcript.User{}, transcript.Assistant{Calls: []transcript.Call{sendPlot}}, transcript.ToolStart{Anchor: anchor}} {
		_, err := session.Append(body)
		must(t, err)
	}
	delivery, err := session.Deliver(transcript.Delivery{Origin: transcript.Origin{Kind: transcript.ByModel}, Anchor: anchor}, nil)
	must(t, err)
	Recover(undo.Tracker{Journal: session})
	Recover(undo.Tracker{Journal: session})
	added, err := session.Records(4, store.End)
	must(t, err)
	if answer := added[0].Body.(transcript.ToolResult); len(added) != 2 || answer.State != transcript.CallOK || !strings.Contains(answer.Text, delivery.ID) {
		t.Errorf("recovery added %+v", added)
	}
}

// Allocations stand for work here, since they do not depend on the machine's speed.
func TestATurnsWorkDoesNotGrowWithWhatIsOutOfItsWindow(t *testing.T) {
	agent := newAgent(t)
	agent.Model = modelFunc(func(model.Request, func(transcript.Delta)) (model.Reply, error) {
		return model.Reply{Text: "Done."}, nil
	})
	work := func(records int) float64 {
		session := newSession(t, store.New(t.TempDir(), agent.Workspace))
		defer session.Close()
		add := func(actor string, body transcript.Body) transcript.Event {
			e, err := session.AppendAs(actor, body)
			must(t, err)
			return e
		}
		for range records {
			add("", transcript.Decision{Choice: transcript.AllowOnce})
		}
		add("", transcript.Compaction{Summary: "Earlier.", Through: session.Info().LastSeq})
		for range records {
			add("t1-0", transcript.Assistant{Text: "A subagent's reply."})
		}
		return testing.AllocsPerRun(1, func() {
			start := add("", transcript.User{Text: "Go on."})
			must(t, agent.Run(t.Context(), Turn{Session: session, Start: start}))
			Conclude(session, start.Seq, nil, transcript.Changes{})
		})
	}
	const more = 150
	// To pass over a record takes an allocation or two, and to decode it dozens.
	if short, long := work(1), work(1+more); long > short+8*more {
		t.Errorf("a turn makes %v allocations in a short session, and %v in a long one", short, long)
	}
}

func TestARunLetsGoOfWhatACompactionHasSummarised(t *testing.T) {
	h := newHistory(nil, "", 0)
	h.take([]transcript.Event{{Seq: 1, Body: transcript.User{Text: "old"}}, {Seq: 2, Body: transcript.User{Text: "kept"}}})
	h.files["f"] = media.File{Name: "old.png"}
	h.take([]transcript.Event{{Seq: 3, Body: transcript.Compaction{Summary: "Earlier.", Through: 1}}})
	if h.summary != "Earlier." || h.events[0].Seq != 2 || len(h.files) > 0 {
		t.Errorf("it holds %+v", h)
	}
}
