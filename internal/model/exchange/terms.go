package exchange

import (
	"slices"
	"sync"

	"agent/internal/config"
	"agent/internal/model"
)

// lessons are what a server's refusals have shown about it.
type lessons struct {
	refused Feature
	// levels are the efforts that the server has said it takes.
	levels []string
	// maxOutput is the highest output limit that it has said it takes.
	maxOutput int
}

// lessonKey has the effort, since a server may refuse one and take another.
type lessonKey struct{ name, api, baseURL, effort string }

// learnt belongs to the process, because an adapter lasts for only one run.
var learnt struct {
	sync.Mutex
	byEndpoint map[lessonKey]lessons
}

// Terms say what one request may hold. An adapter consults them as it builds the
// request, and they note what it put in, so that a refusal is blamed only on
// something that was sent.
type Terms struct {
	lessons
	endpoint config.Endpoint
	room     int
	// ceiling is an output limit that the server has named for this request alone.
	ceiling int
	// limitCuts counts how often the output limit has been lowered.
	limitCuts int
	sent      sentRequest
}

// sentRequest is what the latest attempt held.
type sentRequest struct {
	features Feature
	level    string
	limit    int
}

// NewTerms starts from what is known of e's server. For room, see model.Request.
func NewTerms(e config.Endpoint, room int) *Terms {
	t := &Terms{endpoint: e, room: room}
	learnt.Lock()
	defer learnt.Unlock()
	t.lessons = learnt.byEndpoint[t.key()]
	return t
}

func (t *Terms) key() lessonKey {
	e := t.endpoint
	return lessonKey{e.Name, e.API, e.BaseURL, e.Effort}
}

// remember adds the lessons to those that other requests have left meanwhile.
func (t *Terms) remember() {
	learnt.Lock()
	defer learnt.Unlock()
	known := learnt.byEndpoint[t.key()]
	known.refused |= t.refused
	known.maxOutput = lowest(known.maxOutput, t.maxOutput)
	if t.levels != nil {
		known.levels = t.levels
	}
	if learnt.byEndpoint == nil {
		learnt.byEndpoint = map[lessonKey]lessons{}
	}
	learnt.byEndpoint[t.key()] = known
}

// Refuses says whether the server is known to refuse f.
func (t *Terms) Refuses(f Feature) bool { return t.refused&f != 0 }

// Use says whether the request may have f, and if so notes that it does. Call it
// only when the request is about to get f.
func (t *Terms) Use(f Feature) bool {
	if t.Refuses(f) {
		return false
	}
	t.sent.features |= f
	return true
}

// Temperature returns the user's temperature, or nil if none is to be sent.
func (t *Terms) Temperature() *float64 {
	e := t.endpoint
	if e.Temperature == nil || fixesTemperature(e) || !t.Use(Temperature) {
		return nil
	}
	return e.Temperature
}

// concede changes the terms to meet a refusal, and says whether it found a way.
func (t *Terms) concede(r *refusal, fault model.Fault) bool {
	conceded := t.lowerLimit(r, fault) ||
		r.mayBlameRequest() && fault != model.Overflow && (t.changeLevel(r) || t.dropFeature(r))
	if conceded {
		t.sent = sentRequest{}
	}
	return conceded
}

// lowest returns the least of the limits that are set, or zero if none is.
func lowest(limits ...int) int {
	limits = slices.DeleteFunc(limits, func(limit int) bool { return limit <= 0 })
	if len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
}
