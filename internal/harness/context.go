package harness

import (
	"context"
	"slices"
	"time"

	"agent/internal/session"
	"agent/internal/transcript"
)

// MeasureContext says what fills the window of turn's session. It records nothing, and asks the model nothing.
// Of turn it needs only what decides the system prompt and the tools.
func (a *Agent) MeasureContext(ctx context.Context, turn Turn) (use session.ContextUse, err error) {
	turn.Start = transcript.Event{Time: time.Now(), Body: transcript.User{}}
	r := &run{Agent: a, Turn: turn, silent: true}
	if err := r.prepareToMeasure(ctx); err != nil {
		return use, err
	}
	spent, err := r.Session.Spending(session.End)
	if err != nil {
		return use, err
	}
	sizes := new(contextSizes)
	r.measureRequest(sizes)
	sizes.addConversation(r.history)

	use = session.ContextUse{Tokens: sizes.total / bytesPerToken, Window: r.window, CompactsAt: r.compactionSize()}
	if spent.Context.Tokens > 0 && spent.Context.Window > 0 {
		use.Tokens, use.Window, use.Recorded = spent.Context.Tokens, spent.Context.Window, true
		r.window = use.Window
		use.CompactsAt = r.compactionSize()
	}
	use.Parts = sizes.scaledTo(use.Tokens)
	return use, nil
}

// prepareToMeasure gives the run the history, the tools and the system prompt that a real one would start with.
func (r *run) prepareToMeasure(ctx context.Context) (err error) {
	r.measureWindow(ctx)
	r.shared, err = r.newSharedState(r.Session)
	if err != nil {
		return err
	}
	r.history, err = loadHistory(r.Session)
	if err != nil {
		return err
	}
	if err := r.buildTools(ctx); err != nil {
		return err
	}
	r.system, err = r.systemPrompt()
	if err != nil {
		return err
	}
	return r.refreshTools(ctx)
}

// The parts of the window, in the order in which they are shown.
const (
	systemPart = iota
	instructionsPart
	skillsPart
	builtInToolsPart
	serverToolsPart
	summaryPart
	messagesPart
	resultsPart
	imagesPart
	partCount
)

var partNames = [partCount]string{
	"System prompt", "Instructions", "Skills", "Built-in tools", "MCP tools", "Summary", "Messages", "Tool results", "Images and PDFs",
}

// contextSizes counts the bytes of each part of the window.
type contextSizes struct {
	parts [partCount][]namedSize
	total int
}

// namedSize is the size of one file or server. Its name is empty in a part that is not divided.
type namedSize struct {
	name  string
	bytes int
}

func (s *contextSizes) add(part int, name string, bytes int) {
	if bytes <= 0 {
		return
	}
	s.total += bytes
	if at := slices.IndexFunc(s.parts[part], func(size namedSize) bool { return size.name == name }); at >= 0 {
		s.parts[part][at].bytes += bytes
		return
	}
	s.parts[part] = append(s.parts[part], namedSize{name, bytes})
}

// measureRequest adds what every request starts with: the system prompt and the tools.
func (r *run) measureRequest(sizes *contextSizes) {
	rest := len(r.system)
	if r.seesProject() {
		files, _ := r.project().Instructions() // A run reports the problems.
		for _, file := range files {
			size := len(instructionsText(file))
			sizes.add(instructionsPart, file.Path, size)
			rest -= size
		}
	}
	sizes.add(systemPart, "", rest)
	for _, t := range r.tools {
		size := len(t.Description) + len(t.Schema)
		switch {
		case t.Card.Server != "":
			sizes.add(serverToolsPart, t.Card.Server, size)
		case t.Name == "skill": // Its description is the list of skills.
			sizes.add(skillsPart, "", size)
		default:
			sizes.add(builtInToolsPart, "", size)
		}
	}
}

func (s *contextSizes) addConversation(h *history) {
	s.add(summaryPart, "", len(h.opening()))
	for _, e := range h.events {
		switch body := e.Body.(type) {
		case transcript.User:
			s.add(messagesPart, "", len(body.Text))
		case transcript.Assistant:
			s.add(messagesPart, "", len(body.Text)+callBytes(body.Calls))
		case transcript.Notice:
			s.add(messagesPart, "", len(body.ForModel))
		case transcript.ToolResult:
			part := resultsPart
			if body.Tool == "skill" {
				part = skillsPart
			}
			s.add(part, "", len(body.Text))
			for _, file := range body.Instructions {
				s.add(instructionsPart, file.Path, len(file.Text))
			}
		default:
			continue // The model is not sent the files of other records.
		}
		s.add(imagesPart, "", len(e.Files())*tokensPerFile*bytesPerToken)
	}
}

// scaledTo shares out tokens among the parts that are not empty, by their sizes. The shares add up exactly.
func (s *contextSizes) scaledTo(tokens int) (parts []session.ContextPart) {
	var bytesSoFar int64
	given := 0
	for i, sizes := range s.parts {
		part := session.ContextPart{Name: partNames[i]}
		for _, size := range sizes {
			bytesSoFar += int64(size.bytes)
			share := int(bytesSoFar*int64(tokens)/int64(s.total)) - given
			given += share
			part.Tokens += share
			if size.name != "" {
				part.Parts = append(part.Parts, session.ContextPart{Name: size.name, Tokens: share})
			}
		}
		if len(sizes) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}
