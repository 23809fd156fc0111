package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"agent/internal/transcript"
)

// repeatLimits says how many times a call can be repeated, with nothing new in between, before the model
// is warned and before the run is stopped.
type repeatLimits struct{ warn, stop int }

var (
	sameFailure = repeatLimits{3, 8}
	// A call that succeeds may repeat more often, since the model may be waiting for its result to change.
	sameResult = repeatLimits{3, 24}
	// A result that changes may be progress, or only noise.
	changingResult = repeatLimits{12, 100}
)

// durations matches timings, which are left out when failures are compared: they differ in each run of a test.
var durations = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\d.]+ ?(ms|s|seconds)\b`) })

// occurrence identifies a call, callOnly or with its result.
type occurrence struct {
	tool   string
	failed bool
	digest [sha256.Size]byte
}

// repeats detects a model that is stuck in a loop of one call or of several.
type repeats struct {
	// mu guards the tallies against parallel calls.
	mu             sync.Mutex
	calls, results tally
}

// add counts a call and its result.
func (rs *repeats) add(call transcript.Call, result transcript.ToolResult) {
	// Decoding and encoding the arguments evens out their order and spacing.
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // repairCall has made sure that they are an object.
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(arguments)
	callOnly := occurrence{tool: call.Name, digest: [sha256.Size]byte(hash.Sum(nil))}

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
	rs.calls.round = append(rs.calls.round, callOnly)
	rs.results.round = append(rs.results.round, occurrence{call.Name, failed, [sha256.Size]byte(hash.Sum(nil))})
}

// tally counts how often each occurrence has been repeated since the last new one.
type tally struct {
	// round has the occurrences of the current reply, and seen those of all earlier replies.
	round []occurrence
	seen  map[occurrence]bool
	again map[occurrence]int
}

// endRound returns the round's most repeated occurrence and its count, or zero if anything was new.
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

// checkRepeats runs after each round. It warns a model that repeats itself, once early and once just
// before the limit. At the limit it ends the run.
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
		return r.commit(transcript.Notice{
			Text: "The model has made " + problem + ", and is told that it is repeating itself.",
			ForModel: "[You are repeating yourself: you have made " + problem + ". If you go on, you will be stopped. " +
				"Use the result that you have, try something different, or tell the user what is in the way.]",
		})
	}
	return nil
}
