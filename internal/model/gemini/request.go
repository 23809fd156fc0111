package gemini

import (
	"encoding/json"
	"regexp"
	"strings"

	"google.golang.org/genai"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

type request struct {
	System   *genai.Content         `json:"systemInstruction,omitempty"`
	Tools    []genai.Tool           `json:"tools,omitempty"`
	Config   genai.GenerationConfig `json:"generationConfig,omitzero"`
	Contents []content              `json:"contents"`
}

type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

// part is the SDK's, but for the two fields that must go back as they came.
type part struct {
	genai.Part
	Call      *call  `json:"functionCall,omitempty"`
	Signature string `json:"thoughtSignature,omitempty"`
}

type call struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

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
		out.Config.MaxOutputTokens = int32(limit)
	}
	out.Config.ThinkingConfig = thinking(e, out.Config.MaxOutputTokens, terms)
	if temperature := terms.Temperature(); temperature != nil {
		out.Config.Temperature = new(float32(*temperature))
	}
	if !exchange.Blank(req.System) {
		out.System = &genai.Content{Parts: []*genai.Part{{Text: req.System}}}
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range req.Tools {
		schema, err := exchange.Schema(tool)
		if err != nil {
			return out, err
		}
		functions = append(functions, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: schema})
	}
	if functions != nil {
		out.Tools = []genai.Tool{{FunctionDeclarations: functions}}
	}
	return out, nil
}

// leastBudget is the lowest budget above zero that every model takes.
const leastBudget = 512

// thinking keeps a budget under the output limit, which counts thoughts too.
func thinking(e config.Endpoint, limit int32, terms *exchange.Terms) *genai.ThinkingConfig {
	if _, later := generation(e); later && e.Reasons == nil {
		// The catalogue does not have this one yet. All of its kind take these levels.
		e.Reasons, e.Levels = &later, []string{"low", "medium", "high"}
	}
	if !exchange.Reasons(e) || !terms.Use(exchange.Thinking) {
		return nil
	}
	thinking := &genai.ThinkingConfig{IncludeThoughts: true}
	budget := int32(exchange.Budget(e.Effort))
	if limit > 0 {
		budget = min(budget, max(limit/4*3, leastBudget))
	}
	switch {
	case e.Effort == "":
	case len(e.Levels) > 0:
		thinking.ThinkingLevel = genai.ThinkingLevel(strings.ToUpper(terms.Level(e)))
	case budget == 0 && strings.Contains(e.ID, "-pro"):
		thinking.ThinkingBudget = new(int32(128)) // Pro cannot do with less
	default:
		thinking.ThinkingBudget, thinking.IncludeThoughts = &budget, budget > 0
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
			out = append(out, content{genai.RoleUser, append(files, userParts(m)...)})
			files = nil
		case model.Assistant:
			out = append(out, content{genai.RoleModel, replyParts(m, calls, !earlier)})
		case model.ToolResult:
			result := resultOf(m, calls[m.CallID])
			for _, file := range m.Media {
				if later {
					result.Parts = append(result.Parts, genai.NewFunctionResponsePartFromBytes(file.Data, file.Type))
				} else {
					// Before Gemini 3 a result holds no file, so that follows from the user.
					files = append(files, part{Part: genai.Part{Text: file.Name + ", from the tool " + result.Name + ":"}}, part{Part: *genai.NewPartFromBytes(file.Data, file.Type)})
				}
			}
			results = append(results, part{Part: genai.Part{FunctionResponse: result}})
			var next model.Role
			if i+1 < len(history) {
				next = history[i+1].Role
			}
			if next != model.ToolResult {
				out, results = append(out, content{genai.RoleUser, results}), nil
			}
			if next != model.ToolResult && next != model.User && files != nil {
				out, files = append(out, content{genai.RoleUser, files}), nil
			}
		}
	}
	return out
}

func userParts(m model.Message) (parts []part) {
	if !exchange.Blank(m.Text) {
		parts = append(parts, part{Part: genai.Part{Text: m.Text}})
	}
	for _, file := range m.Media {
		parts = append(parts, part{Part: *genai.NewPartFromBytes(file.Data, file.Type)})
	}
	return parts
}

// replyParts notes each call in calls, under its ID in the journal. With signed,
// the first call must have a signature.
func replyParts(m model.Message, calls map[string]*call, signed bool) (parts []part) {
	for _, from := range exchange.Split(config.GeminiAPI, m) {
		var own seal
		_ = json.Unmarshal(from.Native, &own)
		p := part{Part: genai.Part{Text: from.Text, Thought: from.Kind == exchange.Thought}, Signature: own.Signature}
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

func resultOf(m model.Message, to *call) *genai.FunctionResponse {
	key := "output"
	if m.Failed {
		key = "error"
	}
	return &genai.FunctionResponse{ID: to.ID, Name: to.Name, Response: map[string]any{key: m.Text}}
}
