package acp

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
)

// What the model is told of a question that gets no answer.
const (
	noForms  = "the user's editor cannot show this question: ask it in your reply instead, and end your turn"
	declined = "the user closed the question without answering it"
)

// maxAnswers bounds how often a form is shown again because its answer did not fit.
const maxAnswers = 3

// answerField is the one field of the form for a question that is not a form itself.
const answerField = "answer"

// ask puts a question to the user, or ends it at once if the editor has no way to.
func (f *feed) ask(q transcript.Question) {
	t := f.thread
	switch {
	case q.Recipient != "":
		f.note("Waiting for an answer from " + q.Recipient + ".")
	case q.Callback != "":
		address, err := t.engine.QuestionLink(q)
		if err != nil {
			t.dropQuestion(q, err.Error(), transcript.Cancel)
			return
		}
		f.say(escaped(q.Question) + "\n\n" + link("Answer at "+q.URL, address))
	case !t.agent.showsForms.Load():
		if q.Server != "" {
			f.note("This editor cannot show a question, so it is cancelled. " + q.Question)
		}
		t.dropQuestion(q, noForms, transcript.Cancel)
	default:
		f.putToUser(q.ID, q.Anchor, func(ctx context.Context) { t.elicit(ctx, q) })
	}
}

// dropQuestion gives the model the reason or, if an MCP server asked, gives that the refusal.
// It fails only if the question has closed.
func (t *thread) dropQuestion(q transcript.Question, reason, refusal string) {
	var command session.Command = session.DropQuestion{QuestionID: q.ID, Reason: reason}
	if q.Server != "" {
		command = session.Answer{QuestionID: q.ID, Answer: strconv.AppendQuote(nil, refusal), Source: transcript.FromEditor}
	}
	_ = session.Do(t.ctx, t.held, command)
}

// elicit shows a question as a form until it is answered, or ctx ends.
func (t *thread) elicit(ctx context.Context, q transcript.Question) {
	fields, text := fieldsOf(q), joinWith(q.Question, "\n", q.URL)
	form := sdk.CreateElicitationForm{
		Mode: "form", Message: transcript.Printable(text), RequestedSchema: schemaOf(fields),
		Session: &sdk.ElicitationSessionScope{SessionId: t.id},
	}
	for range maxAnswers {
		response, err := t.agent.conn.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &form})
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			t.dropQuestion(q, noForms, transcript.Cancel)
			return
		case response.Decline != nil:
			t.dropQuestion(q, declined, transcript.Decline)
			return
		case response.Accept == nil:
			t.dropQuestion(q, declined, transcript.Cancel)
			return
		}
		answer := answerOf(q, fields, response.Accept.Content)
		err = session.Do(t.ctx, t.held, session.Answer{QuestionID: q.ID, Answer: answer, Source: transcript.FromEditor})
		if err == nil {
			return
		}
		if !session.Is(err, session.BadRequest) {
			t.dropQuestion(q, err.Error(), transcript.Cancel)
			return
		}
		form.Message = transcript.Printable(text + "\n\nThat answer did not fit: " + err.Error())
	}
	t.dropQuestion(q, "the user gave too many answers that did not fit the question", transcript.Cancel)
}

// fieldsOf returns no field for a link, which is only accepted or declined.
func fieldsOf(q transcript.Question) []question.Field {
	field := question.Field{Name: answerField, Label: "Answer", Widget: question.TextWidget, Required: true}
	switch q.Format {
	case transcript.FormFormat, transcript.ExternalFormat:
		return question.Fields(q)
	case transcript.ConfirmFormat:
		field.Widget, field.Labels, field.Options = question.ChoiceWidget, []string{"Yes", "No"}, []any{true, false}
	case transcript.SelectFormat:
		field.Widget, field.Labels = question.ChoiceWidget, q.Options
		for _, option := range q.Options {
			field.Options = append(field.Options, option)
		}
	}
	return []question.Field{field}
}

// schemaOf describes fields in the part of JSON Schema that the protocol has. A choice is made among the labels,
// since the protocol has only choices of strings.
func schemaOf(fields []question.Field) (schema sdk.ElicitationSchema) {
	properties, required := map[string]any{}, []string{}
	for _, field := range fields {
		property := map[string]any{"type": "string", "title": transcript.Line(field.Label)}
		if field.Description != "" {
			property["description"] = transcript.Printable(field.Description)
		}
		switch field.Widget {
		case question.NumberWidget:
			property["type"] = "number"
		case question.BooleanWidget:
			property["type"] = "boolean"
		case question.ChoiceWidget:
			property["enum"] = field.Labels
		case question.ChoicesWidget:
			property["type"], property["items"] = "array", map[string]any{"type": "string", "enum": field.Labels}
		}
		if field.Default != nil && len(field.Options) == 0 && field.Widget != question.JSONWidget {
			property["default"] = field.Default
		}
		properties[field.Name] = property
		if field.Required {
			required = append(required, field.Name)
		}
	}
	// The SDK's types for properties are unions, which are simpler to decode than to build.
	encoded, _ := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": required})
	_ = json.Unmarshal(encoded, &schema)
	return schema
}

// answerOf turns what the user has entered into the JSON that answers q.
func answerOf(q transcript.Question, fields []question.Field, content map[string]sdk.ElicitationContentValue) json.RawMessage {
	values := map[string]any{}
	for _, field := range fields {
		switch entered, given := content[field.Name]; {
		case !given, entered.String != nil && *entered.String == "":
		case entered.String != nil:
			values[field.Name] = valueOf(field, string(*entered.String))
		case entered.StringArray != nil:
			chosen := []any{}
			for _, label := range *entered.StringArray {
				chosen = append(chosen, valueOf(field, label))
			}
			values[field.Name] = chosen
		default:
			values[field.Name] = entered
		}
	}
	answer := values[answerField]
	switch q.Format {
	case transcript.FormFormat:
		answer = values
	case transcript.ExternalFormat:
		answer = true
	}
	encoded, _ := transcript.JSON(answer) // Each value came from JSON.
	return encoded
}

func valueOf(field question.Field, text string) any {
	if at := slices.Index(field.Labels, text); at >= 0 {
		return field.Options[at]
	}
	return field.Parse(text)
}
