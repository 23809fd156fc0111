package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The limits on what is kept of a page's texts.
const (
	maxProblems  = 30
	maxTextBytes = 800
)

// problems collects a page's first problems, and counts repeats.
type problems struct {
	list    []Problem
	omitted int
}

func (p *problems) add(text string) {
	text = clip(text)
	switch at := slices.IndexFunc(p.list, func(known Problem) bool { return known.Text == text }); {
	case at >= 0:
		p.list[at].Count++
	case len(p.list) < maxProblems:
		p.list = append(p.list, Problem{Text: text, Count: 1})
	default:
		p.omitted++
	}
}

func clip(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}

// remoteObject is a JavaScript value.
type remoteObject struct {
	Type, Subtype string
	Value         json.RawMessage
	// Description has an error's message and stack.
	Description string
	Preview     struct {
		Properties []struct{ Name, Value string }
	}
}

func (o remoteObject) String() string {
	switch {
	case o.Type == "string":
		return decode[string](o.Value)
	case o.Subtype == "error" || len(o.Preview.Properties) == 0:
		return cmp.Or(o.Description, string(o.Value), o.Type)
	}
	var fields []string
	for _, property := range o.Preview.Properties {
		fields = append(fields, property.Name+": "+property.Value)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// position is a place in a script. Its line counts from 0.
type position struct {
	URL        string
	LineNumber int
}

// after appends the position to a text that has no stack trace.
func (p position) after(text string) string {
	if p.URL == "" || strings.Contains(text, "\n    at ") {
		return text
	}
	return fmt.Sprintf("%s (%s:%d)", text, p.URL, p.LineNumber+1)
}

type exceptionEvent struct {
	ExceptionDetails struct {
		position
		Text      string
		Exception remoteObject
	}
}

func (e exceptionEvent) String() string {
	details := e.ExceptionDetails
	return details.after(strings.TrimSpace(details.Text + " " + details.Exception.String()))
}

type consoleEvent struct {
	Type       string
	Args       []remoteObject
	StackTrace struct{ CallFrames []position }
}

func (e consoleEvent) String() string {
	text := "console." + e.Type + ":"
	for _, arg := range e.Args {
		if len(text) <= maxTextBytes {
			text += " " + clip(arg.String())
		}
	}
	if frames := e.StackTrace.CallFrames; len(frames) > 0 {
		return frames[0].after(text)
	}
	return text
}
