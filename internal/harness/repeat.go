package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"agent/internal/transcript"
)

// The number of times that a call is made, with nothing new in between, before the
// model is told so and before it is stopped. A call that succeeds has longer, since
// the model may be waiting for its result to change.
const (
	repeatsUntilWarning = 3
	maxFailingRepeats   = 8
	maxWorkingRepeats   = 24
)

// outcome identifies a call together with what came of it.
type outcome struct {
	tool   string
	failed bool
	digest [sha256.Size]byte
}

// repeats finds a model that goes round in circles, with one call or with several.
// Calls that run side by side share it.
type repeats struct {
	mu sync.Mutex
	// round has the outcomes of the current reply's calls, and seen those of all before it.
	round, seen map[outcome]bool
	// again counts the rounds that have repeated an outcome since the last new one.
	again map[outcome]int
}

// note takes a call's result.
func (rs *repeats) note(call transcript.Call, result transcript.ToolResult) {
	o := outcome{tool: call.Name, failed: result.State != transcript.CallOK}
	// Decoding and encoding the arguments evens out their order and spacing.
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // They are an object.
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(arguments)
	// A failure is the same failure even if its text differs, as it does when it has a time in it.
	if !o.failed {
		fmt.Fprint(hash, result.Text)
		for _, file := range result.Files {
			fmt.Fprint(hash, file.SHA256)
		}
	}
	hash.Sum(o.digest[:0])

	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.round == nil {
		rs.round = map[outcome]bool{}
	}
	rs.round[o] = true
}

// endRound returns the round's most repeated outcome, and how often it has come.
// That is zero if the round has brought anything new.
func (rs *repeats) endRound() (most outcome, times int) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.seen == nil {
		rs.seen, rs.again = map[outcome]bool{}, map[outcome]int{}
	}
	progress := false
	for o := range rs.round {
		progress = progress || !rs.seen[o]
		rs.seen[o] = true
		rs.again[o]++
		if n := rs.again[o] + 1; n > times || n == times && o.failed {
			most, times = o, n
		}
	}
	clear(rs.round)
	if progress {
		clear(rs.again)
		return outcome{}, 0
	}
	return most, times
}

// checkRepeats ends a round. It tells a model that repeats itself so, once early and
// once just before the limit, and then ends the run.
func (r *run) checkRepeats() error {
	repeated, times := r.repeats.endRound()
	limit := maxWorkingRepeats
	if repeated.failed {
		limit = maxFailingRepeats
	}
	problem := fmt.Sprintf("the same %.80s call %d times with the same result", repeated.tool, times)
	switch {
	case times >= limit:
		return transcript.WithCode(transcript.LoopError, fmt.Errorf("the model was stopped in a loop: it made %s. Tell it what to do instead, or use another model", problem))
	case times == repeatsUntilWarning, times == limit-1:
		_, err := r.append(transcript.Notice{
			Text: "The model has made " + problem + ", and is told that it is repeating itself.",
			ForModel: "[You are repeating yourself: you have made " + problem + ". If you go on, you will be stopped. " +
				"Use the result that you have, try something different, or tell the user what is in the way.]",
		})
		return err
	}
	return nil
}
