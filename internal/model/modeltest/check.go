package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var toolName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// check applies the rules of the strictest providers to a parsed request of any API.
func (r Request) check() error {
	if r.Model == "" {
		return errors.New("model is empty")
	}
	for i, name := range r.Tools {
		if !toolName.MatchString(name) || slices.Contains(r.Tools[:i], name) {
			return fmt.Errorf("the tool name %q is invalid or repeated", name)
		}
	}
	calls := callTracker{seen: map[string]bool{}}
	for i, m := range r.Messages {
		if err := errors.Join(m.check(), calls.add(m)); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	if err := calls.checkAnswered(); err != nil {
		return err
	}
	if i := slices.IndexFunc(r.Messages, func(m Message) bool { return m.Role != "system" }); i >= 0 && r.Messages[i].Role != "user" {
		return errors.New("the first message is not a user's")
	}
	if role := r.Last().Role; role != "user" && role != "tool" {
		return errors.New("the last message is neither a user's nor a tool's")
	}
	return nil
}

func (m Message) check() error {
	media := len(m.Images) + len(m.PDFs)
	switch {
	case !slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role):
		return fmt.Errorf("the role %q is unknown", m.Role)
	case media > 0 && m.Role != "user" && m.Role != "tool":
		return fmt.Errorf("a %s message holds an image or a file", m.Role)
	case len(m.Calls) > 0 && m.Role != "assistant":
		return fmt.Errorf("a %s message holds calls", m.Role)
	case m.Reasoning != "" && m.Role != "assistant":
		return fmt.Errorf("a %s message holds reasoning", m.Role)
	case strings.TrimSpace(m.Text) == "" && media == 0 && len(m.Calls) == 0:
		return fmt.Errorf("the %s message is empty", m.Role)
	}
	for _, call := range m.Calls {
		if !toolName.MatchString(call.Name) {
			return fmt.Errorf("the tool name %q is invalid", call.Name)
		}
		var object map[string]any
		if json.Unmarshal([]byte(call.Arguments), &object) != nil || object == nil {
			return fmt.Errorf("the arguments %q are not a JSON object", call.Arguments)
		}
	}
	return nil
}

// checkAllAnswered is for the APIs that require all of a round's results in one message. That message has
// just been parsed into r.Messages[start:].
func (r Request) checkAllAnswered(start int) error {
	if start == 0 {
		return nil
	}
	results := 0
	for _, m := range r.Messages[start:] {
		if m.Role == "tool" {
			results++
		}
	}
	if calls := len(r.Messages[start-1].Calls); results < calls {
		return fmt.Errorf("a call is unanswered: the next message has %d results for %d calls", results, calls)
	}
	return nil
}

// callTracker matches calls with their results, which must come before any other message.
type callTracker struct {
	seen map[string]bool
	open []string
}

func (l *callTracker) add(m Message) error {
	if m.Role == "tool" {
		i := slices.Index(l.open, m.CallID)
		if i < 0 {
			return fmt.Errorf("the call ID %q is unknown or answered already", m.CallID)
		}
		l.open = slices.Delete(l.open, i, i+1)
		return nil
	}
	if err := l.checkAnswered(); err != nil {
		return err
	}
	for _, call := range m.Calls {
		if call.ID == "" || l.seen[call.ID] {
			return fmt.Errorf("the call ID %q is empty or repeated", call.ID)
		}
		l.seen[call.ID] = true
		l.open = append(l.open, call.ID)
	}
	return nil
}

func (l *callTracker) checkAnswered() error {
	if len(l.open) > 0 {
		return fmt.Errorf("the call %q is unanswered", l.open[0])
	}
	return nil
}
