package headless

import (
	"context"
	"fmt"
	"strings"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

// approve shows all that a request is about, and asks the user to decide. It asks again
// if the decision is refused, which happens when a rule cannot be saved.
func (a *asker) approve(ctx context.Context, request transcript.Approval) {
	a.dropLateAnswer(ctx)
	a.preview(view.Approval(request))
	for {
		answer, readErr := a.Ask(ctx, "Allow? [y]es once, [a]lways in this session, [s]ave the rule, [N]o [MESSAGE]:")
		decision := session.Decide{ApprovalID: request.ID, Choice: transcript.Deny}
		switch strings.ToLower(answer) {
		case "y", "yes":
			decision.Choice = transcript.AllowOnce
		case "a", "always":
			decision.Choice = transcript.AllowSession
		case "s", "save":
			decision.Choice = transcript.AllowAlways
		default:
			if word, message, _ := strings.Cut(answer, " "); strings.EqualFold(word, "n") || strings.EqualFold(strings.TrimRight(word, ",:"), "no") {
				decision.Message = message
			}
		}
		err := session.Do(context.WithoutCancel(ctx), a.session, decision)
		if err == nil || readErr != nil || !a.isOpen(request.ID) {
			return
		}
		a.Note("%v", err)
	}
}

func (p *Printer) preview(request transcript.Approval) {
	p.endLine()
	p.Note("%s", request.Title)
	for _, part := range []string{request.Command, request.Diff, request.Text} {
		for line := range strings.Lines(part) {
			fmt.Fprintln(p.Err, "  │", strings.TrimSuffix(line, "\n"))
		}
	}
	for _, file := range request.Files {
		p.Note("  │ %s", view.File(file))
	}
	if len(request.Grants) > 0 {
		p.Note("The rule, for this session or to save: %s", strings.Join(request.Grants, ", "))
	}
}
