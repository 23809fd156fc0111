package policy

import "strings"

// wildcard is a pattern in which * stands for any text, \* for a star and \\ for
// a backslash. It holds the literal pieces around the stars.
type wildcard []string

func parseWildcard(pattern string) wildcard {
	var pieces wildcard
	var piece strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch {
		case pattern[i] == '*':
			pieces = append(pieces, piece.String())
			piece.Reset()
			continue
		case strings.HasPrefix(pattern[i:], `\*`), strings.HasPrefix(pattern[i:], `\\`):
			i++
		}
		piece.WriteByte(pattern[i])
	}
	return append(pieces, piece.String())
}

func escapeWildcard(text string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`).Replace(text)
}

// is reports whether w has no star and equals text.
func (w wildcard) is(text string) bool { return len(w) == 1 && w[0] == text }

func (w wildcard) match(text string) bool {
	if len(w) == 1 {
		return w[0] == text
	}
	text, ok := strings.CutPrefix(text, w[0])
	for _, piece := range w[1 : len(w)-1] {
		if !ok {
			break
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return ok && strings.HasSuffix(text, w[len(w)-1])
}

// matchCommand is match, but a final " *" also stands for no arguments at all.
func (w wildcard) matchCommand(text string) bool {
	return w.match(text) || len(w) > 1 && w[len(w)-1] == "" && w.match(text+" ")
}

// allowsCommand is matchCommand for an allow rule. After another star, a final " **" needs an argument.
func (w wildcard) allowsCommand(text string) bool {
	if last := len(w) - 1; last > 2 && w[last] == "" && w[last-1] == "" {
		return w.match(text)
	}
	return w.matchCommand(text)
}

// couldMatch reports whether w might match some text that begins with start.
func (w wildcard) couldMatch(start string) bool {
	return strings.HasPrefix(w[0], start) || len(w) > 1 && strings.HasPrefix(start, w[0])
}
