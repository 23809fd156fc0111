package tui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
)

const sampleReply = "Some **bold** words and `code` in a paragraph that is long enough to wrap in a terminal of a usual size.\n\n" +
	"- one\n- two\n\n```go\nfunc main() {\n\tfmt.Println(\"hello\")\n}\n```\n\n"

// stage is a window with no event loop.
type stage struct {
	window
	fold transcript.Fold
	term *terminal
}

func newStage(b *testing.B, entries int) *stage {
	term, err := openTerminal(tcell.NewSimulationScreen(""))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(term.Fini)
	s := &stage{term: term}
	s.window = newWindow(&s.fold)
	for i := range entries {
		s.fold.Apply(transcript.Event{Seq: uint64(i + 1), Body: transcript.Assistant{Text: sampleReply}})
	}
	s.term.SetSize(160, 50)
	s.frame()
	return s
}

func (s *stage) frame() {
	s.term.Clear()
	s.draw(s.term, scenery{})
	s.term.Show()
}

func forSizes(b *testing.B, step func(s *stage, i int)) {
	for _, entries := range []int{100, 10_000} {
		b.Run(fmt.Sprintf("entries=%d", entries), func(b *testing.B) {
			s := newStage(b, entries)
			for i := 0; b.Loop(); i++ {
				step(s, i)
				s.frame()
			}
		})
	}
}

func BenchmarkFrame(b *testing.B) { forSizes(b, func(*stage, int) {}) }

func BenchmarkResize(b *testing.B) {
	forSizes(b, func(s *stage, i int) { s.term.SetSize(159+i%2, 50) })
}

// BenchmarkDelta is a frame for each word, after a reply of some length so far.
func BenchmarkDelta(b *testing.B) {
	words := strings.SplitAfter(sampleReply, " ")
	for _, size := range []int{1 << 10, 1 << 20} {
		b.Run(fmt.Sprintf("reply=%dKiB", size>>10), func(b *testing.B) {
			s := newStage(b, 100)
			s.fold.Apply(transcript.Event{Body: transcript.Delta{Text: strings.Repeat(sampleReply, size/len(sampleReply))}})
			s.frame()
			for i := 0; b.Loop(); i++ {
				s.fold.Apply(transcript.Event{Body: transcript.Delta{Text: words[i%len(words)]}})
				s.frame()
			}
		})
	}
}
