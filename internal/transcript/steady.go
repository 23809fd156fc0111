package transcript

import "strings"

// longestMarker is the most bytes that Steady holds back.
const longestMarker = 32

// Steady returns a streaming reply without a last line that is only markdown's
// marks so far. Half of "  - item" would make a heading of the line above it.
// The result never shrinks as the reply grows.
func Steady(reply string) string {
	from := max(len(reply)-longestMarker, 0)
	kept := reply[:from+len(strings.TrimRight(reply[from:], " \t>-=*+_#|:`~.)0123456789"))]
	if kept == "" || strings.HasSuffix(kept, "\n") {
		return kept
	}
	return reply
}
