package exchange

import (
	"slices"
	"testing"

	"agent/internal/model"
	"agent/internal/transcript"
)

var thinkCases = []struct{ written, reasoning, text string }{
	{"<think>hm</think>Four.", "hm", "Four."},
	{"\n <thinking>\na < b </think>\n</thinking>\n\nFour.", "a < b </think>\n", "Four."},
	{"<think>\n\n</think>\n\nFour.", "", "Four."},
	{"<think>a</think> <think>b</think>c<think>d</think>", "ab", "c<think>d</think>"},
	{"<think>never closed </thi", "never closed </thi", ""},
	{"<think>alone</think>\n", "alone", ""},
	{"Use <think>hm</think>.", "", "Use <think>hm</think>."},
	{"  <thinker>", "", "  <thinker>"},
	{" <thi", "", " <thi"},
	{"\n\n", "", ""},
}

func splitWhole(written string) (reply model.Reply, kept transcript.Delta) {
	reply = extractThinkTags(model.Reply{Text: written})
	kept.Text = reply.Text
	for _, block := range reply.Reasoning {
		kept.Reasoning += block.Text
	}
	return reply, kept
}

func TestThinkTags(t *testing.T) {
	for _, c := range thinkCases {
		if _, got := splitWhole(c.written); got != (transcript.Delta{Text: c.text, Reasoning: c.reasoning}) {
			t.Errorf("%q gives %+v", c.written, got)
		}
	}
}

// FuzzThinkTags checks that the deltas add up to the reply however the text is
// cut, and that the text goes back as it came.
func FuzzThinkTags(f *testing.F) {
	for _, c := range thinkCases {
		f.Add(c.written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		reply, kept := splitWhole(written)
		if IsBlank(kept.Text) && len(reply.Reasoning) == 0 {
			return
		}
		for size := 1; size <= min(len(written), 64); size++ {
			var filter thinkFilter
			var shown transcript.Delta
			show := func(d transcript.Delta) { shown.Text, shown.Reasoning = shown.Text+d.Text, shown.Reasoning+d.Reasoning }
			for piece := range slices.Chunk([]byte(written), size) {
				show(filter.add(transcript.Delta{Text: string(piece)}))
			}
			show(filter.flush())
			if IsBlank(shown.Text) {
				shown.Text = ""
			}
			if shown != kept {
				t.Fatalf("%q in pieces of %d shows %+v, but the reply has %+v", written, size, shown, kept)
			}
		}
		back := restoreThinkTags([]model.Message{{Text: reply.Text, Reasoning: reply.Reasoning}})[0]
		if reply.Text != "" && back.Text != written || len(back.Reasoning) > 0 {
			t.Errorf("%q goes back as %+v", written, back)
		}
	})
}
