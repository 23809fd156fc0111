package tool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"
)

const (
	// grepLineBytes is how much of a line is shown.
	grepLineBytes = 400
	// A line longer than grepBufferBytes is searched in pieces that overlap by grepOverlapBytes.
	grepBufferBytes  = 1 << 20
	grepOverlapBytes = 4 << 10
)

// resultLine is one line of grep's result, with its line feed.
type resultLine struct {
	text    string
	isMatch bool
	// afterGap is set unless the result also has the file's previous line.
	afterGap bool
}

// fileResult is what one file adds to grep's result.
type fileResult struct {
	lines []resultLine
	// notUTF8 is set if the file has a line that is not UTF-8, and that line was shown or could hide a match.
	notUTF8 bool
}

// fileScanner searches one file after another, with the same buffers.
type fileScanner struct {
	search
	reader *bufio.Reader
	// starts is a ring buffer with the beginnings of the current line and of the lines before it, which may be
	// needed as context. Line n is at index n modulo len(starts).
	starts  [][]byte
	overlap []byte
	// notUTF8 is for the fileResult of the file that was scanned last.
	notUTF8 bool
}

func newFileScanner(s search) *fileScanner {
	return &fileScanner{search: s, reader: bufio.NewReaderSize(nil, grepBufferBytes), starts: make([][]byte, s.context+1)}
}

// scan returns the lines that the file adds to the result. It stops once they exceed the limits of a result.
// A file that is binary or unreadable adds nothing.
func (s *fileScanner) scan(ctx context.Context, file resolvedPath) (found []resultLine) {
	s.notUTF8 = false
	f, err := file.open()
	if err != nil {
		return nil
	}
	defer f.Close()
	if openText(s.reader, f) != nil {
		return nil
	}
	name := toUTF8([]byte(file.shown))
	var matches, size, lastMatch, lastShown int
	show := func(number int, text string, isMatch bool) {
		format := "%s-%d-%s\n"
		if isMatch {
			format = "%s:%d:%s\n"
		}
		text = fmt.Sprintf(format, name, number, text)
		found = append(found, resultLine{text, isMatch, lastShown == 0 || number > lastShown+1})
		size += len(text)
		lastShown = number
	}
	for number := 1; matches <= grepMatches && size <= maxBody; number++ {
		text, isMatch, ok := s.nextLine(ctx, number)
		switch {
		case !ok:
			return found
		case isMatch && s.filesOnly:
			return []resultLine{{text: name + "\n", isMatch: true}}
		case isMatch:
			for before := max(number-s.context, lastShown+1); before < number; before++ {
				show(before, s.contextLine(before), false)
			}
			show(number, text, true)
			matches++
			lastMatch = number
		case lastMatch > 0 && number <= lastMatch+s.context:
			show(number, s.contextLine(number), false)
		}
	}
	return found
}

// nextLine consumes a line of any length and, if it matches, returns the part to
// show. ok is false at the end of the file, or once ctx is done.
func (s *fileScanner) nextLine(ctx context.Context, number int) (text string, isMatch, ok bool) {
	piece, err := s.reader.ReadSlice('\n')
	if len(piece) == 0 {
		return "", false, false
	}
	if s.context > 0 {
		// Keeping one byte more than is shown lets excerpt see that the line is longer.
		line, slot := trimLineEnd(piece), number%len(s.starts)
		s.starts[slot] = append(s.starts[slot][:0], line[:min(len(line), grepLineBytes+1)]...)
	}
	// A piece of a longer line may be cut inside a character, so its encoding is not judged.
	whole := !errors.Is(err, bufio.ErrBufferFull)
	for ctx.Err() == nil {
		line := trimLineEnd(piece)
		if whole && s.beyondASCII && !utf8.Valid(line) {
			line, s.notUTF8 = []byte(toUTF8(line)), true // Match what read shows.
		}
		if !isMatch && s.pattern.Match(line) {
			text, isMatch = s.matchingPart(line), true
			s.notUTF8 = s.notUTF8 || whole && !utf8.Valid(line)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return text, isMatch, true
		}
		s.overlap = append(s.overlap[:0], piece[len(piece)-grepOverlapBytes:]...)
		piece, err = s.reader.ReadSlice('\n')
		s.overlap = append(s.overlap, piece...)
		piece = s.overlap
	}
	return "", false, false
}

func (s *fileScanner) contextLine(number int) string {
	return excerpt(s.starts[number%len(s.starts)], 0)
}

// matchingPart returns the line or, if it is long, the part around its first match.
func (s *fileScanner) matchingPart(line []byte) string {
	if len(line) <= grepLineBytes {
		return toUTF8(line)
	}
	return excerpt(line, max(0, s.pattern.FindIndex(line)[0]-grepLineBytes/4))
}

// excerpt returns up to grepLineBytes of line from start on, and marks where it is cut.
func excerpt(line []byte, start int) string {
	start = runeStart(line, start)
	end := runeStart(line, min(len(line), start+grepLineBytes))
	text := toUTF8(line[start:end])
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
