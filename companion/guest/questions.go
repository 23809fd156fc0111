package guest

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/host"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// busyPause comes before another look at a session whose owner did not answer.
const busyPause = time.Second

// openQuestion is one that its transcript shows as neither answered nor closed.
type openQuestion struct {
	store.Asked
	format transcript.Format
}

// openQuestions holds each conversation's open questions, oldest first, and owns the
// goroutines that watch them. It takes questions only between start and stop.
type openQuestions struct {
	mu             sync.Mutex
	byConversation map[string][]openQuestion
	ctx            context.Context
	cancel         context.CancelFunc
	watchers       sync.WaitGroup
}

func (o *openQuestions) start() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.byConversation = map[string][]openQuestion{}
	o.ctx, o.cancel = context.WithCancel(context.Background())
}

func (o *openQuestions) stop() {
	o.mu.Lock()
	o.cancel()
	o.mu.Unlock()
	o.watchers.Wait()
}

// add holds a question, and runs watch in a goroutine.
func (o *openQuestions) add(q openQuestion, watch func(context.Context)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ctx == nil || o.ctx.Err() != nil {
		return // the next listener finds the question in the guest file
	}
	o.byConversation[q.Conversation] = append(o.byConversation[q.Conversation], q)
	o.watchers.Go(func() {
		defer crash.Guard()
		watch(o.ctx)
	})
}

// remove reports whether the question was open.
func (o *openQuestions) remove(asked store.Asked) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.byConversation[asked.Conversation]
	after := slices.DeleteFunc(before, func(q openQuestion) bool { return q.ID == asked.ID })
	if len(after) == 0 {
		delete(o.byConversation, asked.Conversation)
	} else {
		o.byConversation[asked.Conversation] = after
	}
	return len(after) < len(before)
}

func (o *openQuestions) in(conversation string) []openQuestion {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.byConversation[conversation])
}

// lastText returns the newest question that takes any text for an answer.
func (o *openQuestions) lastText(conversation string) (asked store.Asked, found bool) {
	for _, q := range slices.Backward(o.in(conversation)) {
		if q.format == transcript.TextFormat {
			return q.Asked, true
		}
	}
	return asked, false
}

// watchQuestions starts with those that the last listener left open. Another process may still wait for one.
func (d *desk) watchQuestions() error {
	d.questions.start()
	var open []openQuestion
	err := d.file.View(func(tx *store.GuestTx) {
		seen := map[string]bool{}
		for asked := range tx.Questions().All() {
			if !seen[asked.Conversation] {
				seen[asked.Conversation] = true
				open = append(open, openIn(tx, asked.Conversation)...)
			}
		}
	})
	for _, q := range open {
		d.watch(q, 0)
	}
	return err
}

// openIn reads a conversation's open questions from its transcript.
func openIn(tx *store.GuestTx, conversation string) (open []openQuestion) {
	for _, stored := range tx.Frames(conversation, 0, math.MaxInt) {
		var f questionFrame // the frames that end a question name it by the same field
		if json.Unmarshal(stored.Data, &f) != nil || f.Interaction == "" {
			continue
		}
		if stored.Event != f.event() {
			open = slices.DeleteFunc(open, func(q openQuestion) bool { return q.ID == f.Interaction })
		} else if asked, live := tx.Questions().Get(f.Interaction); live {
			open = append(open, openQuestion{asked, f.Format})
		}
	}
	return open
}

// watch follows the session that asked a question, from the record after, and shows the
// question as closed when that session stops waiting: after a stop, a crash or anything else.
func (d *desk) watch(q openQuestion, after uint64) {
	d.questions.add(q, func(ctx context.Context) {
		if d.awaitClose(ctx, q, after) {
			defer d.rooms.takeFloor(q.Conversation)()
			d.showClosedIfOpen(q.Asked)
		}
	})
}

// awaitClose returns false if ctx ends first. A session that cannot be read takes no answer, so its question has closed.
func (d *desk) awaitClose(ctx context.Context, q openQuestion, after uint64) bool {
	for {
		err := d.options.Host.AwaitQuestion(ctx, q.Session, q.ID, after)
		if ctx.Err() != nil {
			return false
		}
		if err == nil || host.Explain(err).Code != wire.Busy {
			d.warn(err)
			return true
		}
		select {
		case <-time.After(busyPause):
		case <-ctx.Done():
		}
	}
}

// showClosedIfOpen adds no frame for a question that has timed out, since its own frame
// has the deadline. The caller has the floor.
func (d *desk) showClosedIfOpen(asked store.Asked) {
	if !d.questions.remove(asked) {
		return
	}
	d.warn(d.file.Update(func(tx *store.GuestTx) {
		if _, live := tx.Questions().Get(asked.ID); live {
			d.append(tx, asked.Conversation, closedFrame{transcript.NewID(), asked.ID, tx.Now})
		}
	}))
}
