package modeltest

import (
	"encoding/json"
	"slices"
	"time"
)

// Step is the server's answer to one request.
type Step struct {
	Text string
	// Reasoning is shown and signed only as far as the request asks for that.
	Reasoning string
	Calls     []Call
	// Finish is the finish reason. The values "stop", "tool_calls", "length" and "content_filter" are
	// translated for each API, and any other is sent as it is. The default is "stop", or "tool_calls" if
	// there are calls.
	Finish string
	// Usage defaults to an estimate from the sizes of the request and the reply.
	Usage *Usage

	// Status, when set, makes the answer an HTTP error with Message as its text.
	Status  int
	Message string
	// Late sends that error in the stream, after the deltas.
	Late bool
	// RetryAfter is sent as the header of that name.
	RetryAfter string

	// Wait delays the answer until a receive from this channel succeeds.
	Wait <-chan struct{}
	// Delay comes before each delta.
	Delay time.Duration
	// Deltas, when set, is how many pieces Chat and Responses make of Text.
	Deltas int
	// Over spreads the deltas evenly across so much time.
	Over time.Duration
	// Cut closes the stream after the deltas, with no finish reason.
	Cut bool
	// Hang holds the stream open after the deltas, until the client goes away.
	Hang bool
}

// Call is a tool call, in a Step or in a Request's history.
type Call struct {
	// ID may be left empty in a Step, and the server then generates one.
	ID   string
	Name string
	// Arguments is sent as it is, and so need not be JSON.
	Arguments string
}

// Usage counts tokens. Input includes Cached, which were read from the cache,
// and Written, which only Anthropic reports. Output includes the reasoning.
type Usage struct {
	Input, Output, Cached, Written int
}

// Script lists the answers of a Server, in order. The zero Script expects no request. Its methods return
// an extended copy, so scripts can share a beginning.
type Script struct {
	steps []Step
	// wait is for the step that is added next.
	wait <-chan struct{}
	// answer takes over when the steps have run out.
	answer  func(Request) Step
	lenient bool
	vendor  Vendor
}

// Then adds any step.
func (s Script) Then(step Step) Script {
	if s.wait != nil {
		step.Wait, s.wait = s.wait, nil
	}
	s.steps = append(slices.Clip(s.steps), step)
	return s
}

// Says adds a reply of text.
func (s Script) Says(text string) Script { return s.Then(Step{Text: text}) }

// Calls adds a reply that calls one tool, with args as JSON. Nil gives {}.
func (s Script) Calls(name string, args any) Script { return s.Then(Step{}).And(name, args) }

// And adds a call to the last reply.
func (s Script) And(name string, args any) Script {
	arguments, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	if string(arguments) == "null" {
		arguments = []byte("{}")
	}
	s.steps = slices.Clone(s.steps)
	last := &s.steps[len(s.steps)-1]
	last.Calls = append(slices.Clip(last.Calls), Call{Name: name, Arguments: string(arguments)})
	return s
}

// Fails adds an HTTP error.
func (s Script) Fails(status int, message string) Script {
	return s.Then(Step{Status: status, Message: message})
}

// Cuts adds a reply that streams text and closes with no finish reason.
func (s Script) Cuts(text string) Script { return s.Then(Step{Text: text, Cut: true}) }

// Hangs adds a reply that streams text and holds until the client goes away.
func (s Script) Hangs(text string) Script { return s.Then(Step{Text: text, Hang: true}) }

// Waits makes the reply that is added next wait for ch.
func (s Script) Waits(ch <-chan struct{}) Script {
	s.wait = ch
	return s
}

// Answers makes the function answer handle every request after the steps have run out. Concurrent requests
// call it concurrently.
func (s Script) Answers(answer func(Request) Step) Script {
	s.answer = answer
	return s
}

// Lenient turns off the server's checks. Use it for another product's client, which may use parts of an
// API that the server does not know. Only a Request's Body is then sure to be complete.
func (s Script) Lenient() Script {
	s.lenient = true
	return s
}

// As makes the server also refuse the requests that vendor refuses. Such a refusal uses up no step and
// does not fail the test, since the client is expected to recover from it.
func (s Script) As(vendor Vendor) Script {
	s.vendor = vendor
	return s
}

// Then starts a script with [Script.Then].
func Then(step Step) Script { return Script{}.Then(step) }

// Says starts a script with [Script.Says].
func Says(text string) Script { return Script{}.Says(text) }

// Calls starts a script with [Script.Calls].
func Calls(name string, args any) Script { return Script{}.Calls(name, args) }

// Fails starts a script with [Script.Fails].
func Fails(status int, message string) Script { return Script{}.Fails(status, message) }

// Cuts starts a script with [Script.Cuts].
func Cuts(text string) Script { return Script{}.Cuts(text) }

// Hangs starts a script with [Script.Hangs].
func Hangs(text string) Script { return Script{}.Hangs(text) }

// Waits starts a script with [Script.Waits].
func Waits(ch <-chan struct{}) Script { return Script{}.Waits(ch) }

// Answers starts a script with [Script.Answers].
func Answers(answer func(Request) Step) Script { return Script{}.Answers(answer) }
