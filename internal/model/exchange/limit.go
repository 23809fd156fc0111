package exchange

import (
	"strings"

	"agent/internal/model"
)

const (
	// leastLimit is the lowest output limit that is worth a request.
	leastLimit = 256
	// usefulRoom is the least that a window must have left. With less, it is better to compact.
	usefulRoom = 1024
	// countMargin allows for a server whose count of the input is approximate.
	countMargin = 32
	// maxLimitCuts is enough to halve the largest limits down to a few thousand tokens.
	maxLimitCuts = 5
)

// Limit returns the output limit to send in place of wanted. Zero means none, and
// stays so unless the server has asked for a limit.
func (t *Terms) Limit(wanted int) int {
	if wanted > 0 && t.room != 0 {
		wanted = min(wanted, max(t.room, leastLimit))
	}
	t.sent.limit = lowest(wanted, t.maxOutput, t.ceiling)
	return t.sent.limit
}

// lowerLimit takes the output limit that r calls for, if r calls for a lower one
// that still leaves a useful reply.
func (t *Terms) lowerLimit(r *refusal, fault model.Fault) bool {
	words := strings.ReplaceAll(r.words(), "`", "")
	// The credit and the room in the window change with every request. Only a model's maximum lasts.
	limit, least, target := findNumber(words, `can only afford #`), leastLimit, &t.ceiling
	switch {
	case limit > 0:
	case fault == model.Overflow:
		limit, least = roomLeft(words), usefulRoom
	case r.mayBlameRequest():
		limit, target = modelMaximum(words), &t.maxOutput
	}
	current := lowest(t.sent.limit, t.ceiling, t.maxOutput)
	if limit < least || current > 0 && limit >= current || t.limitCuts == maxLimitCuts {
		return false
	}
	*target = limit
	t.limitCuts++
	return true
}

// roomLeft reads a refusal which says that the input and the output limit together
// exceed the window. It returns the limit that would fit, or zero if there is no telling.
func roomLeft(words string) int {
	window := findNumber(words, `\+ [\d,]+ > #`, `context length (is|of) #`, `max_new_tokens must be <= #`)
	output := findNumber(words, `context limit: [\d,]+ \+ #`, `# (tokens )?(in|for) the (completion|output)`,
		`requested # output tokens`, `is too large: #`, `and # max_new_tokens`)
	if window == 0 || output == 0 {
		return 0
	}
	input := findNumber(words, `context limit: # \+`, `(has|contains) # input tokens`, `given: # inputs tokens`)
	if total := findNumber(words, `requested (about |a total of )?# tokens`); input == 0 && total > output {
		input = total - output
	}
	if input > 0 {
		return window - input - countMargin
	}
	// vLLM stops counting at the first token too many, and says "at least".
	if findNumber(words, `at least # input tokens`) >= window {
		return 0
	}
	return min(output, window) / 2
}

// modelMaximum reads a refusal which says that the output limit is above the
// model's maximum. It returns that maximum, or zero.
func modelMaximum(words string) int {
	if !matchesAll(words, `max(imum)?[ _]?((completion|output|new)[ _]?)?tokens`) {
		return 0
	}
	if above := findNumber(words, `to # \(exclusive\)`); above > 0 {
		return above - 1
	}
	return findNumber(words, `> #, which is the maximum`, `(at most|less than or equal to|<=|limit of|between 1 and|not exceed) #`,
		`\[1, ?#\]`, `max(imum)?( allowed| supported)?( value)? (is|of) #`, `max.tokens > #`, `greater than max_model_len\D*#`)
}
