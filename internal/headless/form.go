package headless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"agent/internal/question"
	"agent/internal/transcript"
)

// readForm reads every field. Each value becomes its field's default, so that the user
// need not type it again if the form is refused.
func (a *asker) readForm(ctx context.Context, fields []question.Field) (any, error) {
	object := map[string]any{}
	for i, field := range fields {
		value, err := a.readField(ctx, field)
		if err != nil {
			return nil, err
		}
		fields[i].Default = value
		if value != nil {
			object[field.Name] = value
		}
	}
	return object, nil
}

// readField returns nil for an optional field that is left out.
func (a *asker) readField(ctx context.Context, field question.Field) (any, error) {
	if field.Description != "" {
		a.Note("  %s: %s", field.Label, field.Description)
	}
	for i, label := range field.Labels {
		a.Note("  %d) %s", i+1, label)
	}
	for {
		text, err := a.readLine(ctx, fieldPrompt(field))
		switch {
		case err != nil:
			return nil, err
		case text == "-" && !field.Required:
			return nil, nil
		case text == "" && (field.Default != nil || !field.Required):
			return field.Default, nil
		case text == "":
			a.Note("✗ %s is required", field.Label)
			continue
		}
		value, err := parseField(field, text)
		if err == nil {
			return value, nil
		}
		a.Note("✗ %v", err)
	}
}

func fieldPrompt(field question.Field) string {
	var notes []string
	if takes := map[question.Widget]string{
		question.BooleanWidget: "y/n", question.NumberWidget: "a number", question.JSONWidget: "JSON",
		question.ChoiceWidget: fmt.Sprintf("1-%d", len(field.Options)), question.ChoicesWidget: "such as 1,2",
	}[field.Widget]; takes != "" {
		notes = append(notes, takes)
	}
	if !field.Required && field.Default != nil {
		notes = append(notes, "- for none")
	} else if !field.Required {
		notes = append(notes, "optional")
	}
	prompt := field.Label
	if len(notes) > 0 {
		prompt += " (" + strings.Join(notes, "; ") + ")"
	}
	if field.Default != nil {
		prompt += " [" + readable(field.Default) + "]"
	}
	return prompt + ":"
}

func parseField(field question.Field, text string) (any, error) {
	switch field.Widget {
	case question.BooleanWidget:
		if value, ok := map[string]bool{"y": true, "yes": true, "n": false, "no": false}[strings.ToLower(text)]; ok {
			return value, nil
		}
		return nil, errors.New("type y or n")
	case question.ChoiceWidget:
		return pickOption(field.Options, text)
	case question.ChoicesWidget:
		var chosen []any
		for part := range strings.SplitSeq(text, ",") {
			option, err := pickOption(field.Options, strings.TrimSpace(part))
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, option)
		}
		return chosen, nil
	default:
		return field.Parse(text), nil
	}
}

// pickOption takes an option's number in the list, or else the option itself.
func pickOption(options []any, text string) (any, error) {
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(options) {
		return options[n-1], nil
	}
	for _, option := range options {
		if readable(option) == text {
			return option, nil
		}
	}
	return nil, fmt.Errorf("type a number from 1 to %d", len(options))
}

func readable(value any) string {
	encoded, _ := json.Marshal(value) // The value came from JSON or from Field.Parse, so it can be encoded.
	return transcript.Answer{Answer: encoded}.Readable()
}
