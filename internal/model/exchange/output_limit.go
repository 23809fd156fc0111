package exchange

import (
	"strings"

	"agent/internal/model"
)

const (
	// minLimit is the lowest output limit that is worth a request.
	minLimit = 256
	// minUsefulRoom is the fewest tokens that must be left in the context window. With fewer, it is better
	// to compact.
	minUsefulRoom = 1024
	// countMargin allows for a server whose count of the input is approximate.
	countMargin = 32
	// maxLimitCuts is enough to halve the largest limits down to a few thousand tokens.
	maxLimitCuts = 5
)

// Limit returns the output limit to send: wanted, lowered to what the context window and the server allow.
// Zero means no limit, and stays zero unless the server has asked for one.
func (c *Capabilities) Limit(wanted int) int {
	if wanted > 0 && c.room != 0 {
		wanted = min(wanted, max(c.room, minLimit))
	}
	c.sent.limit = lowest(wanted, c.maxOutput, c.ceiling)
	return c.sent.limit
}

// lowerLimit handles an error that asks for a lower output limit. It reports whether the next attempt will
// use one, which it does only if a useful reply still fits.
func (c *Capabilities) lowerLimit(r *serverError) bool {
	text := strings.ReplaceAll(r.text(), "`", "")
	// A limit set by the account's credit or by the context window holds for this request alone. Only the
	// model's maximum is remembered for later requests.
	limit, least, target := findNumber(text, `can only afford #`), minLimit, &c.ceiling
	switch {
	case limit > 0:
	case r.fault == model.Overflow:
		limit, least = roomLeft(text), minUsefulRoom
	case r.mayBeBadRequest():
		limit, target = modelMaximum(text), &c.maxOutput
	}
	current := lowest(c.sent.limit, c.ceiling, c.maxOutput)
	if limit < least || current > 0 && limit >= current || c.limitCuts == maxLimitCuts {
		return false
	}
	*target = limit
	c.limitCuts++
	return true
}

// roomLeft parses an error which says that the input and the output limit together exceed the context
// window. It returns the limit that would fit, or zero if the message does not tell.
func roomLeft(text string) int {
	window := findNumber(text, `\+ [\d,]+ > #`, `context length (is|of) #`, `max_new_tokens must be <= #`)
	output := findNumber(text, `context limit: [\d,]+ \+ #`, `# (tokens )?(in|for) the (completion|output)`,
		`requested # output tokens`, `is too large: #`, `and # max_new_tokens`)
	if window == 0 || output == 0 {
		return 0
	}
	input := findNumber(text, `context limit: # \+`, `(has|contains) # input tokens`, `given: # inputs tokens`)
	if total := findNumber(text, `requested (about |a total of )?# tokens`); input == 0 && total > output {
		input = total - output
	}
	if input > 0 {
		return window - input - countMargin
	}
	// vLLM gives only a lower bound for the input. If that fills the window, no output limit fits.
	if findNumber(text, `at least # input tokens`) >= window {
		return 0
	}
	return min(output, window) / 2
}

// modelMaximum parses an error which says that the output limit is above the model's maximum. It returns
// that maximum, or zero.
func modelMaximum(text string) int {
	if !matchesAll(text, `max(imum)?[ _]?((completion|output|new)[ _]?)?tokens`) {
		return 0
	}
	if above := findNumber(text, `to # \(exclusive\)`); above > 0 {
		return above - 1
	}
	return findNumber(text, `> #, which is the maximum`, `(at most|less than or equal to|<=|limit of|between 1 and|not exceed) #`,
		`\[1, ?#\]`, `max(imum)?( allowed| supported)?( value)? (is|of) #`, `max.tokens > #`, `greater than max_model_len\D*#`)
}
