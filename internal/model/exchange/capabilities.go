package exchange

import (
	"slices"
	"sync"

	"agent/internal/config"
	"agent/internal/model"
)

// restrictions are what a server's errors have shown that it does not accept.
type restrictions struct {
	rejected Feature
	// levels are the effort levels that the server has listed as valid.
	levels []string
	// maxOutput is the highest output limit that the server has said it accepts.
	maxOutput int
}

// restrictionKey identifies an endpoint. It includes the effort, since a server may reject one effort and
// accept another.
type restrictionKey struct{ name, api, baseURL, effort string }

// known holds the restrictions of each endpoint for the life of the process, because an adapter lasts for
// only one run.
var known = struct {
	sync.Mutex
	byEndpoint map[restrictionKey]restrictions
}{byEndpoint: map[restrictionKey]restrictions{}}

// Capabilities tell an adapter which optional fields it may put in a request. They also record the fields
// that it did put in, so that an error is blamed only on something that was sent.
type Capabilities struct {
	restrictions
	key      restrictionKey
	endpoint config.Endpoint
	room     int
	// ceiling is an output limit that the server has set for this request alone.
	ceiling int
	// limitCuts counts how often the output limit has been lowered.
	limitCuts int
	sent      sentRequest
}

// sentRequest records the optional fields of the latest attempt.
type sentRequest struct {
	features Feature
	level    string
	limit    int
}

// NewCapabilities returns the capabilities of e's server, as far as they are known. The room argument is
// model.Request's Room.
func NewCapabilities(e config.Endpoint, room int) *Capabilities {
	key := restrictionKey{e.Name, e.API, e.BaseURL, e.Effort}
	known.Lock()
	defer known.Unlock()
	return &Capabilities{restrictions: known.byEndpoint[key], key: key, endpoint: e, room: room}
}

// save merges c's restrictions into known, which other requests may have changed meanwhile.
func (c *Capabilities) save() {
	known.Lock()
	defer known.Unlock()
	merged := known.byEndpoint[c.key]
	merged.rejected |= c.rejected
	merged.maxOutput = lowest(merged.maxOutput, c.maxOutput)
	if c.levels != nil {
		merged.levels = c.levels
	}
	known.byEndpoint[c.key] = merged
}

// Rejects reports whether the server is known to reject f.
func (c *Capabilities) Rejects(f Feature) bool { return c.rejected&f != 0 }

// Use reports whether the request may have f, and if so records that it does. Call it only when f is about
// to be added to the request.
func (c *Capabilities) Use(f Feature) bool {
	if c.Rejects(f) {
		return false
	}
	c.sent.features |= f
	return true
}

// Temperature returns the user's temperature, or nil if none is to be sent.
func (c *Capabilities) Temperature() *float64 {
	e := c.endpoint
	if e.Temperature == nil || rejectsTemperature(e) || !c.Use(Temperature) {
		return nil
	}
	return e.Temperature
}

// adaptTo changes c so that the next attempt avoids the error r. It reports whether it found such a
// change.
func (c *Capabilities) adaptTo(r *serverError) bool {
	adapted := c.lowerLimit(r) ||
		r.mayBeBadRequest() && r.fault != model.Overflow && (c.changeLevel(r) || c.dropFeature(r))
	if adapted {
		c.sent = sentRequest{}
	}
	return adapted
}

// lowest returns the least of the limits that are set, or zero if none is.
func lowest(limits ...int) int {
	limits = slices.DeleteFunc(limits, func(limit int) bool { return limit <= 0 })
	if len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
}
