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

// Add marks all the reasoning in req, and says whether any of it was unmarked.
func (s *Stale) Add(req model.Request) (added bool) {
	for _, m := range req.Messages {
		for _, block := range m.Reasoning {
			_, known := s.blocks.LoadOrStore(sha256.Sum256(block.Data), true)
			added = added || !known
		}
	}
	return added
}

// Without returns req without the reasoning that is marked.
func (s *Stale) Without(req model.Request) model.Request {
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Reasoning = slices.DeleteFunc(slices.Clone(m.Reasoning), func(block transcript.Reasoning) bool {
			_, marked := s.blocks.Load(sha256.Sum256(block.Data))
			return marked
		})
	}
	return req
}
