package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agent/internal/tool"
	"agent/internal/transcript"
)

const (
	// ambiguityWait is how long a question waits for other sessions' calls to end, which shows whose question it is.
	ambiguityWait = 2 * time.Second
	maxArrivals   = 64
	// arrivalKey names an arrival's id in the _meta of its question.
	arrivalKey = "agent/arrival"
)

// caller is a request that is open at a server, and the way to the user on whose behalf it was made.
type caller struct {
	session string
	anchor  transcript.Anchor
	// ask is nil if the request cannot lead to a question.
	ask tool.Asker

	// ctx ends with the request.
	ctx     context.Context
	timeout *tool.Countdown
	// questions counts the open questions, and is guarded by callers.mu. asking waits for them.
	questions int
	asking    sync.WaitGroup
	// unanswered is set, under callers.mu, once a question has found nobody to answer it.
	unanswered bool
}

// arrival is a question as the transport read it, before the SDK has lost the order of the form's fields.
type arrival struct {
	Message string          `json:"message"`
	URL     string          `json:"url"`
	Schema  json.RawMessage `json:"requestedSchema"`
	// id tells apart questions with the same text, which the SDK may hand over in any order. It is empty if no
	// transport has observed the question.
	id string
	// caller is set if the transport knows which request the question belongs to.
	caller *caller
}

// callers works out which open request has caused a server's question. Over HTTP the question arrives on that
// request's stream. Over stdio the protocol does not say, though all sessions of a process share the server.
type callers struct {
	mu sync.Mutex
	// open and arrivals are oldest first. An arrival stays until it has a caller.
	open     []*caller
	arrivals []*arrival
	// changed is closed when open changes. It is nil until someone waits for that.
	changed chan struct{}
}

// add registers c. The function that it returns waits for c's questions to close, so c.ctx must have ended by then.
func (cs *callers) add(c *caller) (remove func()) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open = append(cs.open, c)
	return func() {
		cs.mu.Lock()
		cs.open = slices.DeleteFunc(cs.open, func(other *caller) bool { return other == c })
		if cs.changed != nil {
			close(cs.changed)
			cs.changed = nil
		}
		cs.mu.Unlock()
		c.asking.Wait()
	}
}

// observe remembers a message from the server if it is a question, and then writes the arrival's id into it. It
// reports whether it has changed the message. c is nil unless the message came on c's stream.
func (cs *callers) observe(message jsonrpc.Message, c *caller) (changed bool) {
	request, isRequest := message.(*jsonrpc.Request)
	if !isRequest || request.Method != elicitMethod {
		return false
	}
	a := &arrival{id: transcript.NewID(), caller: c}
	var params map[string]json.RawMessage
	if json.Unmarshal(request.Params, a) != nil || json.Unmarshal(request.Params, &params) != nil || params == nil {
		return false
	}
	params["_meta"] = encode(map[string]string{arrivalKey: a.id})
	request.Params = encode(params)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.arrivals = append(cs.arrivals[max(len(cs.arrivals)-maxArrivals, 0):], a)
	return true
}

// claim finds the caller of a question, and counts the question as open until release is called. known is the caller
// if the SDK has told us. The caller is nil if there is none, and guessed says that it may be the wrong one.
func (cs *callers) claim(ctx context.Context, a *arrival, known *caller) (c *caller, guessed bool) {
	overdue, late := time.After(ambiguityWait), false
	for {
		cs.mu.Lock()
		at := slices.IndexFunc(cs.arrivals, func(seen *arrival) bool { return seen.id == a.id })
		if at >= 0 && known == nil {
			a.Schema, a.caller = cs.arrivals[at].Schema, cs.arrivals[at].caller
		} else {
			a.caller = known
		}
		c, guessed = cs.likelyCaller(a, at)
		if !guessed || late {
			if at >= 0 {
				cs.arrivals = slices.Delete(cs.arrivals, at, at+1)
			}
			if c != nil {
				c.questions++
				c.asking.Add(1)
			}
			cs.mu.Unlock()
			return c, guessed
		}
		if cs.changed == nil {
			cs.changed = make(chan struct{})
		}
		changed := cs.changed
		cs.mu.Unlock()
		select {
		case <-changed:
		case <-overdue:
			late = true
		case <-ctx.Done():
			late = true
		}
	}
}

// likelyCaller pairs the arrivals with the newest requests that have no question open, in order. position is a's
// index in arrivals, or -1. It does not guess if a request that cannot ask may be the cause. The caller holds mu.
func (cs *callers) likelyCaller(a *arrival, position int) (c *caller, guessed bool) {
	candidates := slices.DeleteFunc(slices.Clone(cs.open), func(c *caller) bool {
		if a.caller != nil {
			return c != a.caller
		}
		return c.questions > 0
	})
	if len(candidates) == 0 && a.caller == nil {
		candidates = cs.open
	}
	if len(candidates) == 0 {
		return nil, false
	}
	at := max(len(candidates)-max(len(cs.arrivals), 1), 0) + max(position, 0)
	c = candidates[min(at, len(candidates)-1)]
	guessed = slices.ContainsFunc(candidates, func(other *caller) bool { return other.session != c.session })
	if guessed && slices.ContainsFunc(candidates, func(other *caller) bool { return other.ask == nil }) {
		return nil, true
	}
	return c, guessed
}

// release undoes claim.
func (cs *callers) release(c *caller, unanswered bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.questions--
	c.unanswered = c.unanswered || unanswered
	c.asking.Done()
}
