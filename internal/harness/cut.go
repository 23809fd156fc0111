package harness

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/media"
	"agent/internal/transcript"
)

const (
	cutNote = "[Text is cut here to fit the context window. If you need it, ask for less at a time, such as one range of lines.]"
	// minCutBytes is the least that a cut leaves of a text: cutNote and a line or two on each side.
	minCutBytes = 400
)

// firstUnseen returns the index of the first event that the model has not yet answered. If the model's last reply
// made calls, that is the reply itself, since a request cannot hold results without their calls.
func firstUnseen(events []transcript.Event) int {
	first := len(events)
	for i, e := range slices.Backward(events) {
		switch body := e.Body.(type) {
		case transcript.User:
			first = i
		case transcript.Notice:
			if body.ForModel != "" {
				first = i
			}
		case transcript.Assistant:
			switch {
			case body.ByUser:
			case len(body.Calls) > 0:
				return i
			default:
				return first
			}
		}
	}
	return first
}

// cuttable holds the sizes of what a cut can shorten: results and notices. A user's message is never cut.
type cuttable struct {
	// texts has the length in bytes of each result and notice. files counts the results' files.
	texts []int
	files int
}

func cuttableIn(events []transcript.Event) (c cuttable) {
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.ToolResult:
			c.texts, c.files = append(c.texts, len(body.Text)), c.files+len(body.Files)
		case transcript.Notice:
			c.texts = append(c.texts, len(body.ForModel))
		}
	}
	return c
}

func (r *run) unseen() cuttable { return cuttableIn(r.history.events[firstUnseen(r.history.events):]) }

// bytes returns the total size of the texts after each is cut to longest bytes.
func (c cuttable) bytes(longest int) (total int) {
	for _, size := range c.texts {
		total += min(size, longest)
	}
	return total
}

func (c cuttable) tokens() int { return c.bytes(math.MaxInt)/bytesPerToken + c.files*tokensPerFile }

// fit returns the mildest cut that leaves about budget tokens. Short texts stay whole, and the long ones share the
// rest equally. Files may take half of the budget, or more if the texts need less, and at least one file is kept.
func (c cuttable) fit(budget int) transcript.Cut {
	forFiles := budget - min(c.bytes(math.MaxInt)/bytesPerToken, budget/2)
	files := min(c.files, max(forFiles/tokensPerFile, 1))
	room := max(budget-files*tokensPerFile, budget/2) * bytesPerToken
	longest := sort.Search(room, func(size int) bool { return c.bytes(size+1) > room })
	return transcript.Cut{Bytes: max(longest, minCutBytes), Files: files}
}

// cut records a cut of the unseen results to budget tokens, or reports false if they already fit.
func (r *run) cut(unseen cuttable, budget int) (bool, error) {
	cut, shortened := unseen.fit(budget), 0
	for _, size := range unseen.texts {
		if size > cut.Bytes {
			shortened++
		}
	}
	var losses []string
	if shortened > 0 {
		losses = append(losses, fmt.Sprintf("only %s of %s", media.Size(int64(cut.Bytes)), english.Plural(shortened, "long result", "")))
	}
	if cut.Files < unseen.files {
		losses = append(losses, fmt.Sprintf("only %d of %d files", cut.Files, unseen.files))
	}
	if len(losses) == 0 {
		return false, nil
	}
	return true, r.commit(transcript.Notice{Text: "Results are cut to fit the context window: the model gets " + strings.Join(losses, ", and ") + ".", Cut: cut})
}

// applyCut shortens events in place. A file whose text is cut no longer counts as seen,
// so that the model cannot overwrite what it has missed.
func applyCut(events []transcript.Event, cut transcript.Cut) {
	kept := firstFiles(events, cut.Files)
	for i, e := range events {
		switch body := e.Body.(type) {
		case transcript.ToolResult:
			if len(body.Text) > cut.Bytes {
				body.Text, body.Seen = clipMiddle(body.Text, cut.Bytes, cutNote), afterCut(body.Seen)
			}
			for _, file := range body.Files[kept[body.Anchor]:] {
				body.Text = joinParagraphs(body.Text, fmt.Sprintf("[%s is left out to fit the context window: ask for fewer files at a time]", file.Name))
			}
			body.Files = body.Files[:kept[body.Anchor]]
			events[i].Body = body
		case transcript.Notice:
			if len(body.ForModel) > cut.Bytes {
				body.ForModel, body.Seen = clipMiddle(body.ForModel, cut.Bytes, cutNote), afterCut(body.Seen)
			}
			events[i].Body = body
		}
	}
}

// afterCut keeps which file a read was of, but drops the claim that the model has seen any lines.
func afterCut(seen transcript.FileVersion) transcript.FileVersion {
	return transcript.FileVersion{Path: seen.Path, Part: transcript.FilePart{SHA256: cmp.Or(seen.Part.SHA256, seen.SHA256), CutToFit: true}}
}

// firstFiles picks the first count files among the results, and returns how many of them belong to each
// call. It orders by call and not by result, since parallel calls finish in any order.
func firstFiles(events []transcript.Event, count int) map[transcript.Anchor]int {
	files := map[transcript.Anchor]int{}
	for _, e := range events {
		if result, ok := e.Body.(transcript.ToolResult); ok {
			files[result.Anchor] = len(result.Files)
		}
	}
	inOrder := func(a, b transcript.Anchor) int { return cmp.Or(cmp.Compare(a.Seq, b.Seq), a.Position-b.Position) }
	for _, call := range slices.SortedFunc(maps.Keys(files), inOrder) {
		files[call] = min(files[call], max(count, 0))
		count -= files[call]
	}
	return files
}

// clipMiddle shortens text to size bytes by putting note in place of its middle. The result is longer only
// if note itself is. Each end is cut at a line break, unless that would lose more than half of that end.
func clipMiddle(text string, size int, note string) string {
	if len(text) <= size {
		return text
	}
	each := max(size-len(note)-2, 0) / 2
	head, tail := text[:each], text[len(text)-each:]
	if end := strings.LastIndexByte(head, '\n'); end > each/2 {
		head = head[:end]
	}
	if start := strings.IndexByte(tail, '\n'); start < each/2 {
		tail = tail[start+1:]
	}
	return strings.ToValidUTF8(head+"\n"+note+"\n"+tail, "")
}
