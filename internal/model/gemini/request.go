package gemini

import (
	"encoding/json"
	"regexp"
	"strings"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// partData is what must be sent back with a part. ID is set for a call to which Gemini gave an ID.
type partData struct {
	ID        string `json:"id,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// generation reports whether e's model is known to be earlier than Gemini 3, or known to be Gemini 3 or
// later. For a name such as gemini-flash-latest both results are false.
func generation(e config.Endpoint) (earlier, later bool) {
	return regexp.MustCompile(`^(gemini-[12]\.|gemma)`).MatchString(e.ID), regexp.MustCompile(`^gemini-[3-9]`).MatchString(e.ID)
}

func buildRequest(e config.Endpoint, req model.Request, caps *exchange.Capabilities) request {
	out := request{Contents: contents(e, req.Messages)}
	if limit := caps.Limit(e.MaxOutput); limit > 0 && caps.Use(exchange.MaxOutputTokens) {
		out.Config.MaxOutputTokens = limit
	}
	out.Config.Thinking = thinking(e, out.Config.MaxOutputTokens, caps)
	out.Config.Temperature = caps.Temperature()
	if !exchange.IsBlank(req.System) {
		out.System = &content{Parts: []part{{Text: req.System}}}
	}
	var functions []function
	for _, tool := range req.Tools {
		functions = append(functions, function(tool))
	}
	if functions != nil {
		out.Tools = []toolSet{{Functions: functions}}
	}
	return out
}

// minBudget is the lowest budget above zero that every model takes.
const minBudget = 512

// thinking returns the thinking settings, or nil. It keeps a budget below the output limit, because
// thinking counts towards that limit.
func thinking(e config.Endpoint, limit int, caps *exchange.Capabilities) *thinkingConfig {
	if _, later := generation(e); later && e.Reasons == nil {
		// The catalogue does not list this model yet, but every model from Gemini 3 on accepts these
		// levels.
		e.Reasons, e.Levels = &later, []string{"low", "medium", "high"}
	}
	if !exchange.Reasons(e) || !caps.Use(exchange.Thinking) {
		return nil
	}
	thinking := &thinkingConfig{IncludeThoughts: true}
	budget := exchange.Budget(e.Effort)
	if limit > 0 {
		budget = min(budget, max(limit/4*3, minBudget))
	}
	switch {
	case e.Effort == "":
	case len(e.Levels) > 0:
		thinking.Level = strings.ToUpper(caps.Level(e))
	case budget == 0 && strings.Contains(e.ID, "-pro"):
		thinking.Budget = new(128) // Pro models cannot turn thinking off, and this is their minimum.
	default:
		thinking.Budget, thinking.IncludeThoughts = &budget, budget > 0
	}
	return thinking
}

func contents(e config.Endpoint, history []model.Message) (out []content) {
	earlier, later := generation(e)
	calls := map[string]*call{}
	// All the results of one reply must be in one content, which may hold nothing else.
	var results, files []part
	for i, m := range history {
		switch m.Role {
		case model.User:
			out = append(out, content{userRole, append(files, exchange.Content(m, textPart, filePart)...)})
			files = nil
		case model.Assistant:
			out = append(out, content{modelRole, replyParts(m, calls, !earlier)})
		case model.ToolResult:
			result := resultOf(m, calls[m.CallID])
			for _, file := range m.Media {
				if later {
					result.Parts = append(result.Parts, filePart(file))
				} else {
					// Before Gemini 3 a result cannot hold files, so they are sent in the next user
					// content.
					files = append(files, part{Text: file.Name + ", from the tool " + result.Name + ":"}, filePart(file))
				}
			}
			results = append(results, part{Result: result})
			var next model.Role
			if i+1 < len(history) {
				next = history[i+1].Role
			}
			if next != model.ToolResult {
				out, results = append(out, content{userRole, results}), nil
			}
			if next != model.ToolResult && next != model.User && files != nil {
				out, files = append(out, content{userRole, files}), nil
			}
		}
	}
	return out
}

func textPart(text string) part { return part{Text: text} }

func filePart(file media.File) part { return part{File: &blob{file.Data, file.Type}} }

// replyParts converts an assistant message, and adds each call to calls under its ID in the journal. If
// needsSignature is set, a first call that has no signature gets a placeholder.
func replyParts(m model.Message, calls map[string]*call, needsSignature bool) (parts []part) {
	for _, from := range exchange.Split(config.GeminiAPI, m) {
		var data partData
		_ = json.Unmarshal(from.Native, &data)
		p := part{Text: from.Text, Thought: from.Kind == exchange.Reasoning, Signature: data.Signature}
		if from.Kind == exchange.Call {
			p.Call = &call{ID: data.ID, Name: from.Call.Name, Args: from.Call.Arguments}
			if needsSignature && p.Signature == "" {
				p.Signature = exchange.NoSignature
			}
			calls[from.Call.ID], needsSignature = p.Call, false
		}
		parts = append(parts, p)
	}
	return parts
}

func resultOf(m model.Message, to *call) *result {
	key := "output"
	if m.Failed {
		key = "error"
	}
	return &result{ID: to.ID, Name: to.Name, Response: map[string]string{key: m.Text}}
}
