package mcp

import (
	"strings"

	"agent/internal/tool"
	"agent/internal/tool/stdio"
	"agent/internal/transcript"
)

// secrets is stdio.Secrets for a server, whose tokens change while it runs.
type secrets struct {
	// Possible is for error messages, and Certain for results.
	Possible, Certain redactor
}

func newSecrets(srv *server) secrets {
	configured := stdio.SecretsOf(srv.Command, srv.Env, srv.Headers, srv.URL)
	return secrets{redactor{configured.Possible, srv.signIn}, redactor{configured.Certain, srv.signIn}}
}

// Line makes a message one short, printable line without secrets.
func (s secrets) Line(message string) string {
	return tool.Clip(transcript.Line(s.Possible.Replace(message)), 400)
}

// redactor hides a server's configured secrets and its tokens.
type redactor struct {
	configured *strings.Replacer
	signIn     *signIn
}

// Replace leaves the command that signs in as it is. The server's name in it is often a part of its URL too.
func (r redactor) Replace(text string) string {
	if r.signIn == nil {
		return r.configured.Replace(text)
	}
	command := "`" + r.signIn.command()
	parts := strings.Split(r.signIn.hideTokens(text), command)
	for i, part := range parts {
		parts[i] = r.configured.Replace(part)
	}
	return strings.Join(parts, command)
}
