package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type geminiRequest struct {
	Contents          []geminiContent
	SystemInstruction *geminiContent
	Tools             []struct{ FunctionDeclarations []geminiFunction }
	GenerationConfig  struct {
		MaxOutputTokens int
		Temperature     *float64
		ThinkingConfig  struct {
			IncludeThoughts bool
			ThinkingBudget  *int
			ThinkingLevel   string
		}
	}
	ToolConfig, SafetySettings ignored

	// early is whether the model is from before Gemini 3.
	early bool
	// unsigned is the name of a call in the current turn that lacks its signature.
	unsigned string
}

type geminiFunction struct {
	Name, Description string
	Parameters        object
	Schema            object `json:"parametersJsonSchema"`
}

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

type geminiPart struct {
	Text             *string
	Thought          bool
	ThoughtSignature string
	InlineData       *geminiBlob
	FunctionCall     *struct {
		ID, Name string
		Args     object
	}
	FunctionResponse *geminiResult
}

type geminiResult struct {
	ID, Name string
	Response object
	Parts    []struct{ InlineData geminiBlob }
}

type geminiBlob struct {
	MIMEType string
	Data     []byte
}

func (w *geminiRequest) read(req *Request, r *http.Request) error {
	var streams bool
	req.Model, streams = strings.CutSuffix(r.PathValue("call"), ":streamGenerateContent")
	req.Key = req.Header.Get("X-Goog-Api-Key")
	w.early = strings.HasPrefix(req.Model, "gemini-1") || strings.HasPrefix(req.Model, "gemini-2")
	if !streams || r.URL.RawQuery != "alt=sse" {
		return errors.New("the URL does not end in :streamGenerateContent?alt=sse")
	}
	if err := decode(req.Body, w); err != nil {
		return err
	}
	req.Limit = w.GenerationConfig.MaxOutputTokens
	var err error
	for _, tool := range w.Tools {
		err = cmp.Or(err, each("functionDeclarations", tool.FunctionDeclarations, func(f geminiFunction) error {
			req.Tools = append(req.Tools, f.Name)
			if f.Parameters != nil || f.Schema["type"] != "object" {
				return errors.New("the schema is not an object in parametersJsonSchema")
			}
			return nil
		}))
	}
	if w.SystemInstruction != nil {
		system := req.add("system")
		err = cmp.Or(err, each("systemInstruction", w.SystemInstruction.Parts, func(p geminiPart) error { return p.addTo(system) }))
	}
	err = cmp.Or(err, each("contents", w.Contents, func(c geminiContent) error {
		switch {
		case len(c.Parts) == 0:
			return fmt.Errorf("the %s message is empty", c.Role)
		case c.Role == "user":
			return w.readUser(req, c.Parts)
		case c.Role == "model":
			return w.readModel(req, c.Parts)
		}
		return fmt.Errorf("the role %q is unknown", c.Role)
	}))
	return cmp.Or(err, w.checkSettings())
}

func (w *geminiRequest) checkSettings() error {
	thinking := w.GenerationConfig.ThinkingConfig
	level := strings.ToLower(thinking.ThinkingLevel)
	switch {
	case !slices.Contains([]string{"", "minimal", "low", "medium", "high"}, level), level != "" && w.early:
		return fmt.Errorf("the thinking level %q is not supported for this model", level)
	case level != "" && thinking.ThinkingBudget != nil:
		return errors.New("both a thinking level and a thinking budget are set")
	case thinking.ThinkingBudget != nil && (*thinking.ThinkingBudget < -1 || *thinking.ThinkingBudget > 32768):
		return errors.New("the thinking budget is out of range")
	case w.unsigned != "" && !w.early:
		return fmt.Errorf("the call of %s is missing a thought_signature", w.unsigned)
	}
	return nil
}

func (w *geminiRequest) readUser(req *Request, parts []geminiPart) error {
	start, open := len(req.Messages), req.Last().Calls
	if len(open) == 0 {
		w.unsigned = "" // A new turn begins.
	}
	user := Message{Role: "user"}
	err := each("parts", parts, func(p geminiPart) error {
		result := p.FunctionResponse
		switch {
		case p.ThoughtSignature != "":
			return errors.New("a user's part has a signature")
		case result == nil:
			return p.addTo(&user)
		case len(open) == 0 || result.Name != open[0].Name:
			return fmt.Errorf("the response of %q is unknown or out of order", result.Name)
		case len(result.Parts) > 0 && w.early:
			return errors.New("multimodal function responses are not supported for this model")
		}
		m := req.add("tool")
		m.CallID, open = cmp.Or(result.ID, open[0].ID), open[1:]
		return result.addTo(m)
	})
	if user.Text != "" || len(user.Images)+len(user.PDFs) > 0 {
		req.Messages = append(req.Messages, user)
	}
	return cmp.Or(err, req.checkAllAnswered(start))
}

func (w *geminiRequest) readModel(req *Request, parts []geminiPart) error {
	previous := req.Last().Role
	m := req.add("assistant")
	return each("parts", parts, func(p geminiPart) error {
		if err := p.checkSignature(*req, m); err != nil {
			return err
		}
		call := p.FunctionCall
		switch {
		case call == nil && p.Text != nil && (p.Thought || *p.Text == "" && p.ThoughtSignature != ""):
			return nil
		case call == nil:
			return p.addTo(m)
		case p.Text != nil:
			return errors.New("a part holds both text and a call")
		case previous == "assistant":
			return errors.New("a turn with calls comes after neither a user's turn nor responses")
		case len(m.Calls) == 0 && p.ThoughtSignature == "":
			w.unsigned = call.Name
		}
		id := cmp.Or(call.ID, fmt.Sprintf("unnamed-%d-%d", len(req.Messages), len(m.Calls)))
		m.Calls = append(m.Calls, Call{ID: id, Name: call.Name, Arguments: geminiArguments(call.Args)})
		return nil
	})
}

func geminiArguments(args object) string {
	if len(args) == 0 {
		return "{}"
	}
	data, _ := json.Marshal(args)
	return string(data)
}

func (p geminiPart) checkSignature(req Request, m *Message) error {
	if p.ThoughtSignature == "" || isPlaceholder(p.ThoughtSignature) {
		return nil
	}
	s, err := req.verifySignature(p.ThoughtSignature)
	if err != nil {
		return err
	}
	part := ""
	if call := p.FunctionCall; call != nil {
		part = call.Name + geminiArguments(call.Args)
	}
	if s.Part != part {
		return errors.New("a thought signature is not on its own part")
	}
	m.Reasoning += s.Reasoning
	return nil
}

// isPlaceholder reports whether signature is one of the values that Google documents for a call that
// Gemini did not make. The field's type is bytes, so a client may send the value as it is, encode it as
// base64, or decode and encode it again.
func isPlaceholder(signature string) bool {
	return slices.ContainsFunc([]string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"}, func(words string) bool {
		return strings.ReplaceAll(signature, "/", "_") == words || signature == base64.StdEncoding.EncodeToString([]byte(words))
	})
}

func (p geminiPart) addTo(m *Message) error {
	switch {
	case p.Text != nil && p.InlineData == nil:
		return m.addText(*p.Text)
	case p.Text == nil && p.InlineData != nil:
		return p.InlineData.addTo(m)
	}
	return errors.New("a part is empty, mixed or out of place")
}

// addTo sets m's text to the response's value if that is a single string, and to its JSON otherwise.
func (r geminiResult) addTo(m *Message) error {
	if r.Response == nil {
		return errors.New("a functionResponse has no response")
	}
	m.Text = geminiArguments(r.Response)
	for _, value := range r.Response {
		if text, ok := value.(string); ok && len(r.Response) == 1 {
			m.Text = text
		}
	}
	return each("parts", r.Parts, func(p struct{ InlineData geminiBlob }) error { return p.InlineData.addTo(m) })
}

func (b geminiBlob) addTo(m *Message) error {
	switch b.MIMEType {
	case "application/pdf":
		return m.addPDF(b.MIMEType, b.Data)
	case "image/png", "image/jpeg", "image/webp":
		return m.addImage(b.MIMEType, b.Data)
	}
	return fmt.Errorf("unsupported MIME type: %s", b.MIMEType)
}
