package tui

import (
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/e2e/ratio"
	"agent/internal/transcript"
	"agent/tui/loop"
)

const sampleReply = "Some **bold** words and `code` in a paragraph that is long enough to wrap in a terminal of a usual size.\n\n" +
	"- one\n- two\n\n```go\nfunc main() {\n\tfmt.Println(\"hello\")\n}\n```\n\n"

// stage is a controller with no event loop, on a session whose fold has so many entries.
type stage struct{ *controller }

func newStage(b testing.TB, entries int) stage {
	u := prepare(b)
	l, err := loop.New(b.Context(), tcell.NewSimulationScreen(""))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(l.Terminal.Fini)
	s := stage{newController(&app{options: u.options, loop: l}, u.session)}
	for i := range entries {
		s.feed.apply(transcript.Event{Seq: uint64(i + 1), Body: transcript.Assistant{Text: sampleReply}})
	}
	s.loop.Terminal.SetSize(160, 50)
	s.render()
	return s
}

func (s stage) render() {
	s.loop.Terminal.Clear()
	s.Draw(s.loop.Terminal, time.Now())
	s.loop.Terminal.Show()
}

// compareSizes compares a step and its frame after 10,000 entries with the same after 100.
func compareSizes(b *testing.B, step func(s stage, i int)) {
	after := func(entries int) func() time.Duration {
		s, i := newStage(b, entries), -1
		return func() time.Duration {
			i++
			return ratio.Time(func() {
				step(s, i)
				s.render()
			})
		}
	}
	ratio.Report(b, after(100), after(10_000))
}

func BenchmarkFrame(b *testing.B) { compareSizes(b, func(stage, int) {}) }

func BenchmarkKey(b *testing.B) {
	keys := []tcell.Key{tcell.KeyRune, tcell.KeyBackspace}
	compareSizes(b, func(s stage, i int) { s.Key(tcell.NewEventKey(keys[i%2], 'a', tcell.ModNone)) })
}

func BenchmarkResize(b *testing.B) {
	compareSizes(b, func(s stage, i int) { s.loop.Terminal.SetSize(159+i%2, 50) })
}

// BenchmarkDelta compares a word and its frame after a reply of 100 KB with the same after 10 KB.
func BenchmarkDelta(b *testing.B) {
	words := strings.SplitAfter(sampleReply, " ")
	after := func(size int) func() time.Duration {
		s := newStage(b, 100)
		stream := func(delta transcript.Delta) {
			s.feed.apply(transcript.Event{Body: delta})
			s.render()
		}
		return func() time.Duration {
			stream(transcript.Delta{Reset: true, Text: strings.Repeat(sampleReply, size/len(sampleReply))})
			return ratio.Time(func() {
				for _, word := range words {
					stream(transcript.Delta{Text: word})
				}
			}) / time.Duration(len(words))
		}
	}
	ratio.Report(b, after(10_000), after(100_000))
}
