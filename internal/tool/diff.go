package tool

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"agent/internal/media"
)

const (
	// maxComparedLines bounds what is compared line by line, which takes about a hundred bytes a line.
	maxComparedLines = 250_000
	// maxDiffBytes bounds a diff, which the journal keeps and every view draws.
	maxDiffBytes = 1 << 20
)

// diff returns the unified diff of a change, for people to read.
func diff(p resolvedPath, before fileState, after []byte) string {
	old := "(binary data)\n"
	if doc := openDocument(before.data); !doc.binary() {
		old = doc.verbatim()
	}
	return diffText(p.shown, old, openDocument(after).verbatim(), before.info == nil)
}

// Diff returns the unified diff between two contents of a file, for people to read. It is empty unless both are text.
func Diff(path string, before, after []byte, created bool) (diff string, isText bool) {
	old, fresh := openDocument(before), openDocument(after)
	if old.binary() || fresh.binary() {
		return "", false
	}
	return diffText(path, old.verbatim(), fresh.verbatim(), created), true
}

func diffText(path, old, fresh string, created bool) string {
	path = strings.ReplaceAll(path, "\n", `\n`) // A line end in the name would start a line of the diff.
	from := path
	if created {
		from = "/dev/null"
	}
	skipped, old, fresh := differingLines(old, fresh)
	if strings.Count(old, "\n") > maxComparedLines || strings.Count(fresh, "\n") > maxComparedLines {
		old, fresh = abridge(old, "old"), abridge(fresh, "new")
	}
	return clipDiff(renumber(udiff.Unified(from, path, old, fresh), skipped))
}

// differingLines drops the lines that a and b share at either end, except for those that a diff needs as context.
// skipped is the number of lines dropped from the start.
func differingLines(a, b string) (skipped int, restOfA, restOfB string) {
	start := commonPrefix(a, b)
	tail := a[len(a)-commonSuffix(a[start:], b[start:]):]
	for range udiff.DefaultContextLines + 1 {
		start = max(strings.LastIndexByte(a[:start], '\n'), 0)
		_, tail, _ = strings.Cut(tail, "\n")
	}
	if start > 0 {
		start++
	}
	return strings.Count(a[:start], "\n"), a[start : len(a)-len(tail)], b[start : len(b)-len(tail)]
}

// abridge replaces text with a note if it has too many lines to compare.
func abridge(text, side string) string {
	if lines := strings.Count(text, "\n"); lines > maxComparedLines {
		return fmt.Sprintf("(%d %s lines, too many to show)\n", lines, side)
	}
	return text
}

// renumber adds lines to the line numbers in a diff's hunk headers.
func renumber(diff string, lines int) string {
	if lines == 0 {
		return diff
	}
	number := regexp.MustCompile(`[-+]\d+`)
	var out strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@ ") {
			line = number.ReplaceAllStringFunc(line, func(signed string) string {
				n, _ := strconv.Atoi(signed[1:])
				return signed[:1] + strconv.Itoa(n+lines)
			})
		}
		out.WriteString(line)
	}
	return out.String()
}

// clipDiff keeps the two ends of a long diff, since what is added comes after what is removed.
func clipDiff(diff string) string {
	if len(diff) <= maxDiffBytes {
		return diff
	}
	head, from := diff[:runeStart(diff, maxDiffBytes/2)], runeStart(diff, len(diff)-maxDiffBytes/2)
	// The line that is cut keeps its sign.
	sign := diff[strings.LastIndexByte(diff[:from], '\n')+1]
	return fmt.Sprintf("%s…\n\\ %s of this diff is not shown\n%c…%s", head, media.Size(int64(from-len(head))), sign, diff[from:])
}
