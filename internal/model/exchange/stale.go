package exchange

import (
	"crypto/sha256"
	"slices"
	"sync"

	"agent/internal/model"
	"agent/internal/transcript"
)

// Stale remembers reasoning that a server would not take back. A provider ties
// it to the account, or to all that came before it, which a compaction or a new
// tool changes; sent again, it would fail every later turn.
type Stale struct{ blocks sync.Map }

// Avoid gives try the request without the reasoning that is known to be stale. If
// the server's refusal holds words, all of the rest is stale too, and try is called again.
func (s *Stale) Avoid(req model.Request, words string, try func(model.Request) (model.Reply, error)) (model.Reply, error) {
	reply, err := try(s.without(req))
	if Mentions(err, words) && s.mark(req) {
		return try(s.without(req))
	}
	return reply, err
}

// mark says whether any of the reasoning in req was not yet known to be stale.
func (s *Stale) mark(req model.Request) (added bool) {
	for _, m := range req.Messages {
		for _, block := range m.Reasoning {
			_, known := s.blocks.LoadOrStore(sha256.Sum256(block.Data), true)
			added = added || !known
		}
	}
	return added
}

func (s *Stale) without(req model.Request) model.Request {
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Reasoning = slices.DeleteFunc(slices.Clone(m.Reasoning), func(block transcript.Reasoning) bool {
			_, marked := s.blocks.Load(sha256.Sum256(block.Data))
			return marked
		})
	}
	return req
}
