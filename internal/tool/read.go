package tool

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"agent/internal/media"
	"agent/internal/transcript"
)

const readSchema = `{"type":"object","properties":{
"path":{"type":"string","minLength":1,"description":"Relative to the workspace, unless outside it"},
"offset":{"type":"integer","minimum":0,"description":"First line, from 1"},
"limit":{"type":"integer","minimum":0,"description":"Number of lines; leave out to read all"}
},"required":["path"],"additionalProperties":false}`

const (
	readLines     = 2000
	readLineBytes = 8 << 10
	// maxCountedBytes bounds how much of a file is read, after the lines that are shown, only to count its lines.
	maxCountedBytes = 256 << 20
)

// mediaExtensions mark a file as an image or a PDF. If such a file holds anything else, reading it is an error.
var mediaExtensions = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

func readTool(env Env) Tool {
	return define(Tool{Name: "read", Effects: Reads, Parallel: true}, readSchema, env.read)
}

func (env Env) read(ctx context.Context, _ Call, args readArgs) (*Action, error) {
	p, err := env.findExisting(args.Path)
	if err != nil {
		return nil, err
	}
	check := func() error {
		_, err := p.statRegular()
		if errors.Is(err, errDirectory) {
			return fmt.Errorf("%w%s", err, env.describeEntries(p))
		}
		return err
	}
	return env.readAction(ctx, p, "Read "+p.String(), check, func(ctx context.Context) (Result, error) {
		f, err := p.open()
		if err != nil {
			return Result{}, err
		}
		defer f.Close()
		head := make([]byte, sniffBytes)
		n, _ := f.ReadAt(head, 0) // The main read reports any failure.
		kind := typeOfStart(head[:n])
		if isMedia(p, kind) {
			result, err := env.readMedia(p.shown, f)
			if err != nil {
				return Result{}, fmt.Errorf("%w%s", err, env.howToShow(kind))
			}
			result.Text = strings.TrimSuffix(result.Text, ".") + cmp.Or(env.howToShow(kind), ".")
			return result, nil
		}
		result, err := env.readText(ctx, p, f, args)
		switch {
		case errors.Is(err, errBinary):
			return Result{}, fmt.Errorf("%s is a binary file (%s), not text, PNG, JPEG, GIF, WebP or PDF; inspect or convert it with shell%s", p.shown, kind, env.howToShow(kind))
		case err != nil:
			return Result{}, fileError(p.shown, err)
		}
		return result, nil
	})
}

func typeOfStart(data []byte) string { return media.TypeOf(data[:min(len(data), sniffBytes)]) }

// isMedia reports whether read takes a file of this media type for a picture or a PDF.
func isMedia(p resolvedPath, kind string) bool {
	return slices.Contains(media.Model.Types, kind) || slices.Contains(mediaExtensions, strings.ToLower(path.Ext(p.shown)))
}

func (env Env) readText(ctx context.Context, p resolvedPath, f *os.File, args readArgs) (Result, error) {
	// A file that is small enough to be written is loaded, so that what is recorded as seen is what was shown.
	var data bytes.Buffer
	var source io.Reader = f
	info, err := f.Stat()
	writable := err == nil && info.Size() <= maxFileBytes
	if writable {
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(f, maxFileBytes)); err != nil {
			return Result{}, err
		}
		source = io.MultiReader(bytes.NewReader(data.Bytes()), f)
	}
	text, shown, err := numberLines(ctx, source, max(args.Offset, 1), cmp.Or(args.Limit, readLines))
	if err != nil {
		return Result{}, err
	}
	count := transcript.Count{N: shown.last - shown.first + 1, Unit: "line"}
	if shown.last == 0 {
		count.N = 0 // The file is empty, whatever the offset was.
	}
	result := Result{Text: text, Details: transcript.Details{Count: count, EndsWithCount: count.N > 0}}
	if shown.notUTF8 {
		result.Text = notUTF8Note + text
	}
	if writable {
		result.Seen = env.afterReading(p, data.Bytes(), shown)
	}
	return result, nil
}

// howToShow returns advice on delivering a file of this type, as a suffix for a sentence. Models that are asked to
// show a file often read it, and believe that the user has then seen it.
func (env Env) howToShow(mediaType string) string {
	if !env.Shows || mediaType != media.PDF && !slices.Contains(media.Playable, mediaType) {
		return ""
	}
	return `. The user has not seen it. If they want to, call channel_send with channel "builtin.web" and its path in attachments.`
}

func (env Env) readMedia(name string, r io.Reader) (Result, error) {
	file, err := media.Model.Read(name, r)
	if err != nil {
		return Result{}, err
	}
	if !env.Images {
		return Result{}, fmt.Errorf("%s is of type %s, and this model takes no images or PDFs; extract what you need with shell", name, file.Type)
	}
	attachment, err := media.Attach(file)
	if err != nil {
		return Result{}, err
	}
	text := fmt.Sprintf("%s (%s, %s) is attached.", toUTF8([]byte(name)), file.Type, media.Size(int64(len(file.Data))))
	if attachment.Copy != nil {
		text += " You see a copy, still, upright and at most 2000 px on a side."
	}
	return Result{Text: text, Media: []media.Attachment{attachment}}, nil
}

// lineRange describes the lines that a read shows.
type lineRange struct {
	first, last int
	// lastCut is the last line in the range that was too long to be shown in full, or 0.
	lastCut int
	// toEnd is set if the range reaches the end of the file, and notUTF8 if a line in it is not valid UTF-8.
	toEnd, notUTF8 bool
}

// lineReaders saves each read the allocation of a buffer.
var lineReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// numberLines returns up to limit lines of r from line first on. A last line in
// brackets says how many lines there are, and how to get the rest.
func numberLines(ctx context.Context, r io.Reader, first, limit int) (string, lineRange, error) {
	shown := lineRange{first: first}
	lines := lineReaders.Get().(*bufio.Reader)
	defer lineReaders.Put(lines)
	defer lines.Reset(nil) // The pool must not keep the file's content alive.
	if err := openText(lines, r); err != nil {
		return "", shown, err
	}
	var out strings.Builder
	for number := 1; ; number++ {
		raw, cut, err := nextLine(ctx, lines, number >= first)
		line, atEnd := toUTF8(raw), errors.Is(err, io.EOF)
		shown.last, shown.toEnd = number-1, atEnd
		switch {
		case atEnd && number == 1:
			return "(empty file)", shown, nil
		case atEnd && number <= first:
			return "", shown, fmt.Errorf("offset %d is past the end; the file has %s", first, lineCount(number-1))
		case atEnd && first == 1:
			fmt.Fprintf(&out, "[The file has %s.]", lineCount(number-1))
			return out.String(), shown, nil
		case atEnd:
			fmt.Fprintf(&out, "[The file has %s. Showing lines %d-%d.]", lineCount(number-1), first, number-1)
			return out.String(), shown, nil
		case err != nil:
			return "", shown, err
		case number < first:
		case number-first == limit, out.Len()+len(line) > maxBody:
			rest, complete := countLines(ctx, lines, maxCountedBytes)
			total := lineCount(number + rest)
			if !complete {
				total = "at least " + total
			}
			fmt.Fprintf(&out, "[The file has %s. Showing lines %d-%d. There is more: continue with offset %d.]", total, first, number-1, number)
			return out.String(), shown, ctx.Err()
		default:
			if cut {
				shown.lastCut = number
			}
			shown.notUTF8 = shown.notUTF8 || !utf8.Valid(raw)
			fmt.Fprintf(&out, "%d\t%s\n", number, line)
		}
	}
}

// lineCount writes the number without separators, as an offset is written.
func lineCount(n int) string { return fmt.Sprint(n, " ", english.PluralWord(n, "line", "lines")) }

// countLines counts the lines in about the next limit bytes of r, and reports
// whether it reached the end.
func countLines(ctx context.Context, r io.Reader, limit int) (count int, complete bool) {
	chunk, last := make([]byte, 64<<10), byte('\n')
	var err error
	for err == nil && limit > 0 && ctx.Err() == nil {
		var n int
		n, err = r.Read(chunk)
		if n > 0 {
			count += bytes.Count(chunk[:n], []byte("\n"))
			last = chunk[n-1]
			limit -= n
		}
	}
	if last != '\n' {
		count++
	}
	return count, errors.Is(err, io.EOF)
}

// nextLine consumes a line of any length. If wanted is set, it returns up to readLineBytes of the line, and
// whether the line was cut.
func nextLine(ctx context.Context, lines *bufio.Reader, wanted bool) (line []byte, cut bool, err error) {
	piece, err := lines.ReadSlice('\n')
	if len(piece) == 0 {
		return nil, false, err
	}
	if wanted {
		line = trimLineEnd(piece)
		line = bytes.Clone(line[:runeStart(line, min(len(line), readLineBytes))])
	}
	size := len(piece)
	for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
		piece, err = lines.ReadSlice('\n')
		size += len(piece)
	}
	cut = wanted && size-(len(piece)-len(trimLineEnd(piece))) > readLineBytes
	if cut {
		line = fmt.Appendf(line, "… [line cut: it has %s; see the rest with grep or shell]", media.Size(int64(size)))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, cut, cmp.Or(ctx.Err(), err)
}
