package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"agent/internal/transcript"
)

// repeatLimits say how often a call is made, with nothing new in between, before the
// model is told that it is repeating itself, and before it is stopped.
type repeatLimits struct{ warn, stop int }

var (
	sameFailure = repeatLimits{3, 8}
	// A call that succeeds has longer, since the model may be waiting for its result to change.
	sameResult = repeatLimits{3, 24}
	// A result that changes may be progress, or only noise.
	changingResult = repeatLimits{12, 100}
)

// durations are left out when failures are compared, since a test takes another time in each run.
var durations = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\d.]+ ?(ms|s|seconds)\b`) })

// occurrence identifies a call, alone or with its result.
type occurrence struct {
	tool   string
	failed bool
	digest [sha256.Size]byte
}

// repeats finds a model that goes round in circles, with one call or with several.
type repeats struct {
	// mu is for the calls that run side by side.
	mu             sync.Mutex
	calls, results tally
}

// note takes a call's result.
func (rs *repeats) note(call transcript.Call, result transcript.ToolResult) {
	// Decoding and encoding the arguments evens out their order and spacing.
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // They are an object.
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(arguments)
	alone := occurrence{tool: call.Name, digest: [sha256.Size]byte(hash.Sum(nil))}

	failed := result.State != transcript.CallOK
	if failed {
		result.Text = durations().ReplaceAllString(result.Text, "")
	}
	fmt.Fprint(hash, result.Text)
	for _, file := range result.Files {
		fmt.Fprint(hash, file.SHA256)
	}

	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.calls.round = append(rs.calls.round, alone)
	rs.results.round = append(rs.results.round, occurrence{call.Name, failed, [sha256.Size]byte(hash.Sum(nil))})
}

// tally counts how often each occurrence has come since the last new one.
type tally struct {
	// round has the occurrences of the current reply, and seen those of all before it.
	round []occurrence
	seen  map[occurrence]bool
	again map[occurrence]int
}

// endRound returns the round's most repeated occurrence, and how often it has come.
// That is zero if the round has brought anything new.
func (t *tally) endRound() (most occurrence, times int) {
	if t.seen == nil {
		t.seen, t.again = map[occurrence]bool{}, map[occurrence]int{}
	}
	counted, progress := map[occurrence]bool{}, false
	for _, o := range t.round {
		if counted[o] {
			continue
		}
		progress = progress || !t.seen[o]
		counted[o], t.seen[o] = true, true
		t.again[o]++
		if n := t.again[o] + 1; n > times || n == times && o.failed {
			most, times = o, n
		}
	}
	t.round = nil
	if progress {
		clear(t.again)
		return occurrence{}, 0
	}
	return most, times
}

// checkRepeats ends a round. It tells a model that repeats itself so, once early and
// once just before the limit, and then ends the run.
func (r *run) checkRepeats() error {
	call, calls := r.repeats.calls.endRound()
	repeated, times := r.repeats.results.endRound()
	limits, how := sameResult, " with the same result"
	switch {
	case times < sameResult.warn || calls >= changingResult.stop:
		repeated, times, limits, how = call, calls, changingResult, ""
	case repeated.failed:
		limits = sameFailure
	}
	problem := fmt.Sprintf("the same %.80s call %d times%s", repeated.tool, times, how)
	switch {
	case times >= limits.stop:
		return transcript.WithCode(transcript.LoopError, fmt.Errorf("the model was stopped in a loop: it made %s. Tell it what to do instead, or use another model", problem))
	case times == limits.warn, times == limits.stop-1:
		_, err := r.append(transcript.Notice{
			Text: "The model has made " + problem + ", and is told that it is repeating itself.",
			ForModel: "[You are repeating yourself: you have made " + problem + ". If you go on, you will be stopped. " +
				"Use the result that you have, try something different, or tell the user what is in the way.]",
		})
		return err
	}
	return nil
}
