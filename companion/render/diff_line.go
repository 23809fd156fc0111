package render

import (
	"cmp"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agent/internal/highlight"
	"agent/internal/linediff"
	"agent/internal/transcript"
)

const (
	// maxDiffLineBytes is how much of a line shows. A minified file is one line of megabytes.
	maxDiffLineBytes = 1000
	// maxLexedLineBytes is the longest line that is highlighted. A longer one would turn highlighting off for its neighbours too.
	maxLexedLineBytes = 400
	// lexedLead is how many lines before the ones that show are lexed too, to find a comment or a string that is open.
	lexedLead = 200
	// diffHighlightTime bounds the highlighting of one diff. The rest stays plain.
	diffHighlightTime = 3 * time.Second
)

// diffSide is the old or the new text, with what is known of the lines that show.
type diffSide struct {
	// name is "old" or "new".
	name  string
	lines []string
	shown map[int]*shownLine
}

// shownLine is a line without its ending, ready to be written.
type shownLine struct {
	text string
	// classes and marked have an element for each byte of text, or are nil. marked is set for the words that changed.
	classes []highlight.Class
	marked  []bool
	// cutBefore and cutAfter say that text is only a part of a long line.
	cutBefore, cutAfter bool
	// ending names the line's ending, if that is worth saying.
	ending string
}

func withoutEnding(line string) string {
	if text, isCRLF := strings.CutSuffix(line, "\r\n"); isCRLF {
		return text
	}
	return strings.TrimSuffix(line, "\n")
}

// decorate works out how each line of the rows shows.
func decorate(old, fresh *diffSide, rows []diffRow, name string) {
	old.shown, fresh.shown = map[int]*shownLine{}, map[int]*shownLine{}
	for _, row := range rows {
		if row.folded > 0 {
			continue
		}
		old.show(row.old, row.changed)
		fresh.show(row.fresh, row.changed)
		if row.changed && row.fresh != noLine && row.replaces != noLine {
			compareLines(old.shown[row.replaces], fresh.shown[row.fresh], old.lines[row.replaces], fresh.lines[row.fresh])
		}
	}
	language := strings.ToLower(cmp.Or(strings.TrimPrefix(path.Ext(name), "."), path.Base(name)))
	deadline := time.Now().Add(diffHighlightTime)
	fresh.highlight(language, deadline)
	old.highlight(language, deadline)
}

func (s *diffSide) show(number int, changed bool) {
	if number == noLine {
		return
	}
	line := &shownLine{}
	line.showFrom(withoutEnding(s.lines[number]), 0)
	if changed && !strings.HasSuffix(s.lines[number], "\n") {
		line.ending = "no newline at the end"
	}
	s.shown[number] = line
}

// showFrom sets the text to as much of whole as fits, from about the offset start.
func (l *shownLine) showFrom(whole string, start int) {
	if len(whole) <= maxDiffLineBytes {
		start = 0
	}
	for start > 0 && !utf8.RuneStart(whole[start]) {
		start--
	}
	l.text = clip(whole[start:], maxDiffLineBytes)
	l.cutBefore, l.cutAfter = start > 0, start+len(l.text) < len(whole)
}

// compareLines marks what differs between a line and the one that replaced it. Long lines show from just before their first difference.
func compareLines(old, fresh *shownLine, oldSource, newSource string) {
	const lead = 100
	oldText, newText := withoutEnding(oldSource), withoutEnding(newSource)
	if oldEnding, newEnding := oldSource[len(oldText):], newSource[len(newText):]; oldEnding != newEnding {
		names := map[string]string{"\n": "LF", "\r\n": "CRLF"}
		if oldEnding != "" && newEnding != "" {
			old.ending, fresh.ending = names[oldEnding], names[newEnding]
		}
	}
	common := 0
	for common < min(len(oldText), len(newText)) && oldText[common] == newText[common] {
		common++
	}
	if common > maxDiffLineBytes-lead {
		old.showFrom(oldText, common-lead)
		fresh.showFrom(newText, common-lead)
	}

	oldWords, newWords := splitWords(old.text), splitWords(fresh.text)
	oldMarks, newMarks := make([]bool, len(old.text)), make([]bool, len(fresh.text))
	differing := 0
	for _, edit := range linediff.Edits(oldWords, newWords) {
		differing += markWords(oldMarks, oldWords, edit.Start, edit.End) + markWords(newMarks, newWords, edit.NewStart, edit.NewEnd)
	}
	// In lines that have little in common, the marks would only be noise.
	if total := len(strings.TrimSpace(old.text)) + len(strings.TrimSpace(fresh.text)); differing*5 <= total*3 {
		old.marked, fresh.marked = oldMarks, newMarks
	}
}

// splitWords splits text into runs of letters and digits, and single other characters.
func splitWords(text string) (words []string) {
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
		switch end {
		case -1:
			end = len(text)
		case 0:
			_, end = utf8.DecodeRuneInString(text)
		}
		words, text = append(words, text[:end]), text[end:]
	}
	return words
}

// markWords marks the bytes of the words from start up to end, and returns how many there are.
func markWords(marks []bool, words []string, start, end int) (count int) {
	offset := 0
	for i, word := range words[:end] {
		if i >= start {
			for j := range len(word) {
				marks[offset+j] = true
			}
			count += len(word)
		}
		offset += len(word)
	}
	return count
}

// highlight classifies the lines that show. Those that are near each other are lexed together, with the lines between them.
func (s *diffSide) highlight(language string, deadline time.Time) {
	for first := 0; first < len(s.lines); first++ {
		if s.shown[first] == nil {
			continue
		}
		last := first
		for next := first; next < len(s.lines) && next <= last+lexedLead; next++ {
			if s.shown[next] != nil {
				last = next
			}
		}
		s.highlightRun(max(first-lexedLead, 0), last+1, language, deadline)
		first = last
	}
}

func (s *diffSide) highlightRun(start, end int, language string, deadline time.Time) {
	var code strings.Builder
	for _, line := range s.lines[start:end] {
		if len(line) <= maxLexedLineBytes {
			code.WriteString(withoutEnding(line))
		}
		code.WriteByte('\n')
	}
	number := start
	for piece, class := range highlight.Pieces(code.String(), language) {
		if time.Now().After(deadline) {
			return
		}
		for i := range len(piece) {
			if piece[i] == '\n' {
				number++
			} else if line := s.shown[number]; line != nil {
				line.classes = append(line.classes, class)
			}
		}
	}
}

// styleAt returns how the byte at an offset shows.
func (l *shownLine) styleAt(offset int) (class highlight.Class, marked bool) {
	if offset < len(l.classes) {
		class = l.classes[offset]
	}
	return class, l.marked != nil && l.marked[offset]
}

// diffCode writes a line's cell. Its <code> has the line's text alone.
func (m markup) diffCode(side *diffSide, number int, class string) {
	const cutNote = `<span class="note" title="The line is too long to show whole">…</span>`
	line := side.shown[number]
	m.add(`<td class="code %s">`, class)
	if line.cutBefore {
		m.add(cutNote)
	}
	m.add(`<code>`)
	for start, end := 0, 0; start < len(line.text); start = end {
		syntax, marked := line.styleAt(start)
		for end++; end < len(line.text); end++ {
			if nextSyntax, nextMarked := line.styleAt(end); nextSyntax != syntax || nextMarked != marked {
				break
			}
		}
		m.diffPiece(transcript.Exact(line.text[start:end]), syntax, marked)
	}
	m.add(`</code>`)
	if line.cutAfter {
		m.add(cutNote)
	}
	if line.ending != "" {
		m.add(`<span class="note">%s</span>`, line.ending)
	}
	m.add(`</td>`)
}

func (m markup) diffPiece(text string, syntax highlight.Class, marked bool) {
	switch {
	case marked: // The colours of the syntax would have too little contrast on a mark.
		m.add(`<mark>%s</mark>`, text)
	case syntax != "":
		m.add(`<span class="hl-%s">%s</span>`, syntax, text)
	default:
		m.add(`%s`, text)
	}
}
