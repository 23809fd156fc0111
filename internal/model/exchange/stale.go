package exchange

import (
	"slices"
	"sync"

	"agent/internal/model"
	"agent/internal/transcript"
)

// staleReasoning is a set of reasoning blocks that the server has rejected. A provider ties a block
// to the account, or to everything that came before it, which a compaction or a new tool changes.
// If the block were sent again, every later turn would fail.
type staleReasoning struct {
	mu sync.Mutex
	// blocks is keyed by each block's Data.
	blocks map[string]bool
}

// addAll adds all of the reasoning in req, and reports whether there was any.
func (s *staleReasoning) addAll(req model.Request) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks == nil {
		s.blocks = map[string]bool{}
	}
	for _, m := range req.Messages {
		for _, block := range m.Reasoning {
			s.blocks[string(block.Data)], added = true, true
		}
	}
	return added
}

// removeFrom returns req without the stale reasoning.
func (s *staleReasoning) removeFrom(req model.Request) model.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.blocks) == 0 {
		return req
	}
	isStale := func(block transcript.Reasoning) bool { return s.blocks[string(block.Data)] }
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Reasoning = slices.DeleteFunc(slices.Clone(m.Reasoning), isStale)
	}
	return req
}
