package tool

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxEditMatches = 250_000
	// maxLooseWork bounds the number of lines in the file multiplied by the number in old_string.
	maxLooseWork = 20_000_000
)

// exactMatches finds the non-overlapping occurrences of old. It stops after maxEditMatches+1.
func exactMatches(text, old, replacing string) (found []replacement) {
	for at := 0; ; {
		i := strings.Index(text[at:], old)
		if i < 0 || len(found) > maxEditMatches {
			return found
		}
		found = append(found, replacement{at + i, at + i + len(old), replacing})
		at += i + len(old)
	}
}

// overlapsAnother reports whether another occurrence of old begins inside one of the matches found.
func overlapsAnother(text, old string, found []replacement) bool {
	return slices.ContainsFunc(found, func(r replacement) bool {
		return strings.Contains(text[r.start+1:min(r.end+len(old)-1, len(text))], old)
	})
}

// cheapToCompare reports whether text and old are small enough for looseMatches and nearestLines.
func cheapToCompare(text, old string) bool {
	lines, wanted := strings.Count(text, "\n")+1, strings.Count(old, "\n")+1
	return max(lines, wanted) <= maxComparedLines && wanted <= maxLooseWork/lines
}

// line is a line of text, split after its indentation.
type line struct {
	start        int
	indent, body string
	// size counts trailing blanks too, which body leaves out.
	size int
}

func splitLines(text string) (lines []line) {
	var start int
	for whole := range strings.SplitSeq(text, "\n") {
		body := strings.TrimLeft(whole, " \t")
		lines = append(lines, line{start, whole[:len(whole)-len(body)], strings.TrimRight(body, " \t"), len(whole)})
		start += len(whole) + 1
	}
	return lines
}

// looseMatches finds old where its lines differ only in the blanks around them,
// and indents the replacing text as the file is indented there.
func looseMatches(text, old, replacing string) (found []replacement) {
	if strings.TrimSpace(old) == "" {
		return nil
	}
	lines, want := splitLines(text), splitLines(old)
	for i := 0; i+len(want) <= len(lines); i++ {
		if r, ok := looseMatch(lines[i:i+len(want)], want, replacing); ok {
			found = append(found, r)
		}
	}
	return found
}

func looseMatch(have, want []line, replacing string) (replacement, bool) {
	last := len(want) - 1
	// Like an exact match, a loose match may begin and end in the middle of a line.
	midLine := last > 0 && want[0].indent == ""
	for i, w := range want {
		switch body := have[i].body; {
		case body == w.body:
		case i == 0 && midLine && strings.HasSuffix(body, w.body):
		case i == last && w.size == len(w.indent)+len(w.body) && strings.HasPrefix(body, w.body):
		default:
			return replacement{}, false
		}
	}
	indents := indentation{}
	for i, w := range want {
		if w.body != "" && (i > 0 || !midLine) && !indents.learn(w.indent, have[i].indent) {
			return replacement{}, false
		}
	}
	if midLine && want[0].body != "" && want[0].body == have[0].body && indents.countsFrom(have[0].indent) {
		indents.learn("", have[0].indent)
	}

	r := replacement{start: have[0].start, end: have[last].start, text: indents.apply(replacing, midLine)}
	if midLine && want[0].body == "" {
		r.start += have[0].size
	} else if midLine {
		r.start += len(have[0].indent) + len(have[0].body) - len(want[0].body)
	}
	if want[last].size > 0 {
		r.end += len(have[last].indent) + len(want[last].body)
	}
	return r, true
}

// indentation maps the indents that a model wrote to those that the file has.
type indentation map[string]string

// learn records that the indent written stands for actual. It returns false if that contradicts an earlier pair:
// the lines are then nested differently than the model thinks, which changes their meaning in some languages.
func (in indentation) learn(written, actual string) bool {
	for w, a := range in {
		if (w == written) != (a == actual) {
			return false
		}
	}
	in[written] = actual
	return true
}

// countsFrom reports whether the model omitted the indent margin from every line, and not only from the first.
func (in indentation) countsFrom(margin string) bool {
	width := func(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }
	for written, actual := range in {
		if width(margin)+width(written) > width(actual) {
			return false
		}
	}
	return true
}

func (in indentation) apply(text string, skipFirst bool) string {
	lines := strings.Split(text, "\n")
	for i, whole := range lines {
		if whole != "" && (i > 0 || !skipFirst) {
			body := strings.TrimLeft(whole, " \t")
			lines[i] = in.convert(whole[:len(whole)-len(body)]) + body
		}
	}
	return strings.Join(lines, "\n")
}

// convert returns the file's indent for one that the model wrote. An indent that was not learned is extrapolated
// from the nearest learned one.
func (in indentation) convert(indent string) string {
	if actual, ok := in[indent]; ok {
		return actual
	}
	known := slices.SortedFunc(maps.Keys(in), func(a, b string) int { return len(a) - len(b) })
	if len(known) == 0 {
		return indent
	}
	least, most := known[0], known[len(known)-1]
	if in[most] == "" || most != "" && indent != "" && indent[0] != most[0] {
		return indent // There is no style to follow, or the model follows it already.
	}
	// The ratio of written to actual is that of the model's indentation to the file's.
	written, actual := len(most)-len(least), len(in[most])-len(in[least])
	if written <= 0 || actual <= 0 {
		switch blank := in[most][0]; {
		case most != "" && most[0] != blank:
			written, actual = len(most), len(in[most])
		case indent != "" && indent[0] != blank:
			return in[most] + convertBlanks(indent)
		default:
			written, actual = 1, 1
		}
	}
	base := least
	for _, k := range known {
		if len(k) <= len(indent) {
			base = k
		}
	}
	extra := (len(indent) - len(base)) * actual
	if extra < 0 {
		return in[base][:max(0, len(in[base])+extra/written)]
	}
	return in[base] + strings.Repeat(in[most][:1], extra/written) + strings.Repeat(" ", extra%written/actual)
}

// convertBlanks turns spaces to tabs or tabs to spaces, at four to one.
func convertBlanks(indent string) string {
	if indent[0] == ' ' {
		return strings.ReplaceAll(indent, "    ", "\t")
	}
	return strings.ReplaceAll(indent, "\t", "    ")
}

// nearestLines quotes the part of text that is most like old, as a suffix for an error message.
func nearestLines(text, old string) string {
	const compared, quoted, lineBytes = 12, 16, 300
	lines, want := splitLines(text), splitLines(strings.Trim(old, "\n"))
	want = want[:min(len(want), compared)]
	var best, bestScore int
	for i := range lines {
		var score int
		for j, w := range want[:min(len(want), len(lines)-i)] {
			body := lines[i+j].body
			score += min(commonPrefix(body, w.body)+commonSuffix(body, w.body), len(body), len(w.body))
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	if bestScore == 0 {
		return ", nor is anything like it; read the file again"
	}
	var out strings.Builder
	out.WriteString("; the nearest lines are:")
	first := max(0, best-2)
	for i, l := range lines[first:min(len(lines), best+len(want)+2, first+quoted)] {
		if l.start < len(text) {
			fmt.Fprintf(&out, "\n%d\t%s", first+i+1, Clip(text[l.start:l.start+l.size], lineBytes))
		}
	}
	return out.String()
}
