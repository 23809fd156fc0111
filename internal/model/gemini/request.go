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

// seal is what a part needs back. ID is that of a call, if Gemini gave it one.
type seal struct {
	ID        string `json:"id,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// generation says whether e is Gemini 3 or later, or known to be earlier. A name
// such as gemini-flash-latest is neither.
func generation(e config.Endpoint) (earlier, later bool) {
	return regexp.MustCompile(`^(gemini-[12]\.|gemma)`).MatchString(e.ID), regexp.MustCompile(`^gemini-[3-9]`).MatchString(e.ID)
}

func buildRequest(e config.Endpoint, req model.Request, terms *exchange.Terms) (request, error) {
	out := request{Contents: contents(e, req.Messages)}
	if limit := terms.Limit(e.MaxOutput); limit > 0 && terms.Use(exchange.MaxOutputTokens) {
		out.Config.MaxOutputTokens = limit
	}
	out.Config.Thinking = thinking(e, out.Config.MaxOutputTokens, terms)
	out.Config.Temperature = terms.Temperature()
	if !exchange.Blank(req.System) {
		out.System = &content{Parts: []part{{Text: req.System}}}
	}
	var functions []function
	for _, tool := range req.Tools {
		schema, err := exchange.Schema(tool)
		if err != nil {
			return out, err
		}
		functions = append(functions, function{Name: tool.Name, Description: tool.Description, Schema: schema})
	}
	if functions != nil {
		out.Tools = []toolSet{{Functions: functions}}
	}
	return out, nil
}

// leastBudget is the lowest budget above zero that every model takes.
const leastBudget = 512

// thinking keeps a budget under the output limit, which counts thoughts too.
func thinking(e config.Endpoint, limit int, terms *exchange.Terms) *thinkingConfig {
	if _, later := generation(e); later && e.Reasons == nil {
		// The catalogue does not have this one yet. All of its kind take these levels.
		e.Reasons, e.Levels = &later, []string{"low", "medium", "high"}
	}
	if !exchange.Reasons(e) || !terms.Use(exchange.Thinking) {
		return nil
	}
	thinking := &thinkingConfig{IncludeThoughts: true}
	budget := exchange.Budget(e.Effort)
	if limit > 0 {
		budget = min(budget, max(limit/4*3, leastBudget))
	}
	switch {
	case e.Effort == "":
	case len(e.Levels) > 0:
		thinking.Level = strings.ToUpper(terms.Level(e))
	case budget == 0 && strings.Contains(e.ID, "-pro"):
		thinking.Budget = new(128) // Pro cannot do with less
	default:
		thinking.Budget, thinking.IncludeThoughts = &budget, budget > 0
	}
	return thinking
}

func contents(e config.Endpoint, history []model.Message) (out []content) {
	earlier, later := generation(e)
	calls := map[string]*call{}
	// The results of one reply are one content, with nothing else in it.
	var results, files []part
	for i, m := range history {
		switch m.Role {
		case model.User:
			out = append(out, content{userRole, append(files, userParts(m)...)})
			files = nil
		case model.Assistant:
			out = append(out, content{modelRole, replyParts(m, calls, !earlier)})
		case model.ToolResult:
			result := resultOf(m, calls[m.CallID])
			for _, file := range m.Media {
				if later {
					result.Parts = append(result.Parts, filePart(file))
				} else {
					// Before Gemini 3 a result holds no file, so that follows from the user.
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

func filePart(file media.File) part { return part{File: &blob{file.Data, file.Type}} }

func userParts(m model.Message) (parts []part) {
	if !exchange.Blank(m.Text) {
		parts = append(parts, part{Text: m.Text})
	}
	for _, file := range m.Media {
		parts = append(parts, filePart(file))
	}
	return parts
}

// replyParts notes each call in calls, under its ID in the journal. With signed,
// the first call must have a signature.
func replyParts(m model.Message, calls map[string]*call, signed bool) (parts []part) {
	for _, from := range exchange.Split(config.GeminiAPI, m) {
		var own seal
		_ = json.Unmarshal(from.Native, &own)
		p := part{Text: from.Text, Thought: from.Kind == exchange.Thought, Signature: own.Signature}
		if from.Kind == exchange.Call {
			p.Call = &call{ID: own.ID, Name: from.Call.Name, Args: from.Call.Arguments}
			if signed && p.Signature == "" {
				p.Signature = exchange.NoSignature
			}
			calls[from.Call.ID], signed = p.Call, false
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
