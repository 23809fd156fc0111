package render

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/internal/view"
)

// Export is a session that is to be written as a standalone document.
type Export struct {
	ID, Title string
	Created   time.Time
	Entries   []*transcript.Entry
	// Subagents has the entries of each Card.Task, at any depth.
	Subagents map[string][]*transcript.Entry
	// Read returns a file's bytes. Only one file's bytes are held at a time.
	Read func(transcript.File) ([]byte, error)
}

// NewExport returns the export of a session's events, including an unfinished reply and the
// queue. all is as for view.Fold. The caller sets ID, Title, Created and Read.
func NewExport(events []transcript.Event, all bool) Export {
	fold := view.Fold(events, all)
	x := Export{Entries: fold.Entries, Subagents: map[string][]*transcript.Entry{}}
	add := func(e transcript.Entry) { x.Entries = append(x.Entries, &e) }
	if text, reasoning := fold.Reply(); text+reasoning != "" {
		add(transcript.Entry{Kind: transcript.AssistantEntry, Text: text, Reasoning: reasoning})
	}
	if fold.Running {
		add(transcript.Entry{Kind: transcript.NoticeEntry, Text: "This turn had not ended when the session was exported."})
	}
	if len(fold.Queue) > 0 {
		add(transcript.Entry{Kind: transcript.HeadingEntry, Text: "Queued"})
	}
	for _, queued := range fold.Queue {
		add(transcript.Entry{Kind: transcript.UserEntry, Text: queued.Text, Files: queued.Files, Source: queued.Source})
	}
	for _, sub := range fold.Subagents {
		x.Subagents[sub.ID] = sub.Fold.Entries
	}
	return x
}

const noEntries = "This session has no messages."

func (x Export) title() string {
	return cmp.Or(transcript.Line(x.Title), "Untitled session")
}

// shownEntries returns the entries, with a note before a compaction's summary that says how to export the earlier
// turns.
func (x Export) shownEntries() []*transcript.Entry {
	at := slices.IndexFunc(x.Entries, func(e *transcript.Entry) bool { return e.Kind == transcript.SummaryEntry })
	if at < 0 {
		return x.Entries
	}
	note := &transcript.Entry{Kind: transcript.NoticeEntry, Text: "The turns before this summary are left out. To include them: agent sessions export " + x.ID + " --all"}
	return slices.Insert(slices.Clone(x.Entries), at, note)
}

// extensions lists the file extensions of each media type that a session can hold, the usual one first.
var extensions = map[string][]string{
	"image/png": {".png", ".apng"}, "image/jpeg": {".jpg", ".jpeg"}, "image/gif": {".gif"}, "image/webp": {".webp"},
	"audio/mpeg": {".mp3"}, "audio/wav": {".wav"}, "audio/ogg": {".ogg", ".oga", ".opus"}, "audio/mp4": {".m4a", ".m4b", ".mp4"},
	"video/mp4": {".mp4", ".m4a", ".m4v"}, "video/webm": {".webm"}, media.PDF: {".pdf"},
	media.SVG: {".svg"}, media.HTML: {".html", ".htm", ".xhtml"}, media.CSV: {".csv"}, media.TSV: {".tsv", ".tab"},
	media.JSON: {".json", ".geojson", ".har", ".ipynb", ".sarif"}, media.Markdown: {".md", ".markdown"},
	// Text can have any extension. Those that a system runs when the file is opened, such as .bat and .py, are left out.
	media.PlainText: {
		".txt", ".text", ".log", ".out", ".diff", ".patch", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml", ".ini", ".conf", ".rst", ".tex",
		".sql", ".dot", ".mmd", ".css", ".go", ".rs", ".c", ".h", ".cpp", ".cs", ".java", ".kt", ".swift", ".ts", ".tsx", ".jsx", ".proto",
	},
}

// devices are the names that Windows reserves, without the digit that some have.
var devices = []string{"con", "prn", "aux", "nul", "com", "lpt"}

// safeName returns a name that any file system accepts. Its extension matches the file's media type, so that
// opening the file never runs it as a program.
func safeName(file transcript.File) (stem, extension string) {
	const maxStemBytes = 80
	stem, extension = file.Name, ".bin"
	if endings, known := extensions[file.MediaType]; known {
		extension = endings[0]
		if own := path.Ext(stem); slices.Contains(endings, strings.ToLower(own)) {
			stem, extension = strings.TrimSuffix(stem, own), strings.ToLower(own)
		}
	}
	words := strings.FieldsFunc(clip(stem, maxStemBytes), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	stem = cmp.Or(strings.Join(words, "-"), "file")
	if slices.Contains(devices, strings.TrimRight(strings.ToLower(stem), "0123456789")) {
		stem += "-file"
	}
	return stem, extension
}

func typeAndSize(file transcript.File) string {
	return file.MediaType + " · " + media.Size(file.Size)
}
