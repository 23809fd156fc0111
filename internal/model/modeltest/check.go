package modeltest

import (
	"cmp"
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
	if err := cmp.Or(each("messages", r.Messages, Message.check), r.checkCalls()); err != nil {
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

// checkCalls matches calls with their results, which must come before any other message.
func (r Request) checkCalls() error {
	seen := map[string]bool{}
	var open []string
	for i, m := range r.Messages {
		if m.Role == "tool" {
			answered := slices.Index(open, m.CallID)
			if answered < 0 {
				return fmt.Errorf("messages[%d]: the call ID %q is unknown or answered already", i, m.CallID)
			}
			open = slices.Delete(open, answered, answered+1)
		} else if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			if call.ID == "" || seen[call.ID] {
				return fmt.Errorf("messages[%d]: the call ID %q is empty or repeated", i, call.ID)
			}
			seen[call.ID] = true
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the call %q is unanswered", open[0])
	}
	return nil
}
