package transcript

import "strings"

// longestMarker is the most bytes that Steady holds back.
const longestMarker = 32

// Steady holds back the last line of a streaming reply while that line has only Markdown markers, which would make
// the display flicker. For example, the first half of "- item" would turn the line above it into a heading. The
// result never shrinks as the reply grows.
func Steady(reply string) string {
	from := max(len(reply)-longestMarker, 0)
	kept := reply[:from+len(strings.TrimRight(reply[from:], " \t>-=*+_#|:`~.)0123456789"))]
	if kept == "" || strings.HasSuffix(kept, "\n") {
		return kept
	}
	return reply
}
