package guest

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// busyRetryDelay is the wait before asking again about a session whose owner did not answer.
const busyRetryDelay = time.Second

// openQuestion is a question that its transcript shows as neither answered nor closed.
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

// add records a question as open, and runs watch in a goroutine.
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

// remove forgets a question, and reports whether it was open.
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

// lastTextQuestion returns the newest question that takes any text for an answer.
func (o *openQuestions) lastTextQuestion(conversation string) (asked store.Asked, found bool) {
	for _, q := range slices.Backward(o.in(conversation)) {
		if q.format == transcript.TextFormat {
			return q.Asked, true
		}
	}
	return asked, false
}

// watchQuestions starts to watch the questions that the previous listener left open, since a session in another
// process may still be waiting for their answers.
func (g *guestStore) watchQuestions() error {
	g.questions.start()
	var open []openQuestion
	err := g.file.View(func(tx *store.GuestTx) {
		seen := map[string]bool{}
		for asked := range tx.Questions().All() {
			if !seen[asked.Conversation] {
				seen[asked.Conversation] = true
				open = append(open, readOpenQuestions(tx, asked.Conversation)...)
			}
		}
	})
	for _, q := range open {
		g.watch(q, 0)
	}
	return err
}

// readOpenQuestions reads a conversation's open questions from its transcript.
func readOpenQuestions(tx *store.GuestTx, conversation string) (open []openQuestion) {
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

// watch follows the session that asked a question, starting after the given sequence number. When the session
// stops waiting for any reason, such as a stop or a crash, watch shows the question as closed.
func (g *guestStore) watch(q openQuestion, after uint64) {
	g.questions.add(q, func(ctx context.Context) {
		if g.awaitClose(ctx, q, after) {
			defer g.locks.lock(q.Conversation)()
			g.showClosedIfOpen(q.Asked)
		}
	})
}

// awaitClose waits until the question closes, and returns false if ctx ends first. A session that cannot be
// read cannot take an answer, so its question counts as closed.
func (g *guestStore) awaitClose(ctx context.Context, q openQuestion, after uint64) bool {
	for {
		err := g.options.Host.AwaitQuestion(ctx, q.Session, q.ID, after)
		if ctx.Err() != nil {
			return false
		}
		if !session.Is(err, session.Busy) {
			g.warn(err)
			return true
		}
		select {
		case <-time.After(busyRetryDelay):
		case <-ctx.Done():
		}
	}
}

// showClosedIfOpen adds a closedFrame for a question that is still open. A question that has timed out gets
// none, since the page knows its deadline. The caller holds the conversation's lock.
func (g *guestStore) showClosedIfOpen(asked store.Asked) {
	if !g.questions.remove(asked) {
		return
	}
	g.warn(g.file.Update(func(tx *store.GuestTx) {
		if _, live := tx.Questions().Get(asked.ID); live {
			g.append(tx, asked.Conversation, closedFrame{transcript.NewID(), asked.ID, tx.Now})
		}
	}))
}
