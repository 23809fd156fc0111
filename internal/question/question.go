// Package question validates the questions that the agent asks a person, and their answers. It also turns a
// form's JSON Schema into fields, so that the terminal and both pages show the same form.
package question

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"agent/internal/transcript"
)

// The limits of a question and of its answer.
const (
	maxCharacters = 8000
	maxOptions    = 100
	// MaxAnswerBytes bounds the JSON of a form's answer or a callback's.
	MaxAnswerBytes = 32 << 10
)

// placeholder marks where the callback goes in an external question's URL.
const placeholder = "{callback_url}"

// Check says why a question cannot be asked, if it cannot.
func Check(q transcript.Question) error {
	if length := utf8.RuneCountInString(q.Question); strings.TrimSpace(q.Question) == "" || length > maxCharacters {
		return fmt.Errorf("a question has 1 to %d characters", maxCharacters)
	}
	switch q.Format {
	case transcript.TextFormat, transcript.ConfirmFormat:
		return nil
	case transcript.SelectFormat:
		distinct := slices.Compact(slices.Sorted(slices.Values(q.Options)))
		if n := len(q.Options); n == 0 || n > maxOptions || len(distinct) < n || strings.TrimSpace(distinct[0]) == "" {
			return fmt.Errorf("select needs 1 to %d options, each different and none empty", maxOptions)
		}
		return nil
	case transcript.FormFormat:
		_, err := parseForm(q.Schema)
		return err
	case transcript.ExternalFormat:
		if link, err := url.Parse(q.URL); err != nil || link.Host == "" || link.Scheme != "https" && link.Scheme != "http" {
			return errors.New("external needs a url that starts with https:// or http://")
		}
		return nil
	}
	return fmt.Errorf("there is no format %.40q", q.Format)
}

// Validate says why answer does not answer q, in words for the user.
func Validate(q transcript.Question, answer json.RawMessage) error {
	var value any
	if err := json.Unmarshal(answer, &value); err != nil || value == nil {
		return errors.New("there is no answer")
	}
	text, isText := value.(string)
	switch {
	case isText && utf8.RuneCountInString(text) > maxCharacters:
		return fmt.Errorf("an answer has at most %d characters", maxCharacters)
	case !isText && len(answer) > MaxAnswerBytes:
		return fmt.Errorf("an answer has at most %d bytes", MaxAnswerBytes)
	}
	if q.Server != "" && (transcript.Answer{Answer: answer}).Refusal() != "" {
		return nil
	}
	switch q.Format {
	case transcript.ExternalFormat:
		if q.Server != "" && value != true {
			return errors.New(`the answer must be true, "decline" or "cancel"`)
		}
	case transcript.TextFormat:
		if strings.TrimSpace(text) == "" {
			return errors.New("the answer must be some text")
		}
	case transcript.ConfirmFormat:
		if _, ok := value.(bool); !ok {
			return errors.New("the answer must be true or false")
		}
	case transcript.SelectFormat:
		if !isText || !slices.Contains(q.Options, text) {
			return errors.New("the answer must be one of: " + strings.Join(q.Options, ", "))
		}
	case transcript.FormFormat:
		form, err := parseForm(q.Schema)
		if err != nil {
			return err
		}
		return form.validate(answer)
	}
	return nil
}

// Link returns the URL that an external question sends the user to, given the origin that serves its callback.
// The callback replaces "{callback_url}" in the question's URL, or else becomes the parameter callback_url.
func Link(q transcript.Question, origin string) string {
	if q.Server != "" { // An MCP server learns by itself what happens at its link.
		return q.URL
	}
	callback := url.QueryEscape(origin + q.Callback)
	if strings.Contains(q.URL, placeholder) {
		return strings.ReplaceAll(q.URL, placeholder, callback)
	}
	link, err := url.Parse(q.URL)
	if err != nil {
		return ""
	}
	link.RawQuery = strings.TrimPrefix(link.RawQuery+"&callback_url="+callback, "&")
	return link.String()
}
