package command

import (
	"context"
	"slices"
	"strings"

	"agent/internal/session"
)

// isServerPrompt reports whether name has the form of a prompt of one of the MCP servers.
// The server may not have listed its prompts yet, so only the host can tell whether there is one.
func (r *Registry) isServerPrompt(name string) bool {
	return slices.ContainsFunc(r.Reported.servers, func(server session.Server) bool {
		return strings.HasPrefix(name, "mcp__"+server.Name+"__")
	})
}

// sayServerPrompt sends an MCP server's prompt from off the event loop, since the server
// may be slow to give its text. If that fails or is cancelled, text is the draft again.
func (r *Registry) sayServerPrompt(text string) error {
	r.Scope.Await("Asking the MCP server for the prompt", func(ctx context.Context) (func(), error) {
		err := session.Do(ctx, r.Session, session.Say{Text: text, Steers: true})
		if err != nil {
			r.Scope.Post(func() { r.Draft.SetText(text) })
		}
		return func() {
			r.Draft.SetText(r.Draft.Text()) // Sending has cleared the saved copy of a draft that was put aside.
			r.Transcript.ToEnd()
		}, err
	})
	return nil
}
