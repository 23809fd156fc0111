package tui

import (
	"runtime"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
)

// kept is how many bytes of the heap work leaves in use.
func (s stage) kept(work func()) int {
	inUse := func() int {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int(memory.HeapAlloc)
	}
	before := inUse()
	work()
	defer runtime.KeepAlive(s)
	return inUse() - before
}

func TestTheScreenKeepsNoOldCopyOfALargeDraft(t *testing.T) {
	const size = 1 << 20
	s := newStage(t, 0)
	s.Paste(strings.Repeat("a line.\n", size/8))
	kept := s.kept(func() {
		for range 50 {
			s.Key(tcell.NewEventKey(tcell.KeyRune, 'x', tcell.ModNone))
			s.render()
		}
	})
	if kept > 10*size {
		t.Errorf("50 letters keep %d bytes", kept)
	}
}

func TestAReplyThatHasScrolledPastKeepsNoRows(t *testing.T) {
	s, piece := newStage(t, 1), strings.Repeat(sampleReply, 3)
	const pieces = 100
	stream := func() {
		for range pieces {
			s.feed.apply(transcript.Event{Body: transcript.Delta{Text: piece}})
			s.render()
		}
	}
	stream() // fills the screen and the libraries' caches
	if size, kept := pieces*len(piece), s.kept(stream); kept > 15*size {
		t.Errorf("%d more bytes of a reply keep %d", size, kept)
	}
}
