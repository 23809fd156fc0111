//go:build unix

package e2e

import (
	"testing"
	"time"

	model "agent/internal/model/modeltest"
)

// benchmarkTurn runs a headless turn in a new session, in which the model reads
// a file so many times, and reports the process's own CPU time too.
func benchmarkTurn(b *testing.B, reads int) {
	w := newWorld(b, model.Answers(func(req model.Request) model.Step {
		if len(req.Messages) < 2+2*reads {
			return model.Step{Calls: []model.Call{{Name: "read", Arguments: `{"path":"notes.txt"}`}}}
		}
		return model.Step{Text: "One line."}
	}))
	w.Write("notes.txt", []byte("a line\n"))
	var cpu time.Duration
	for b.Loop() {
		state := w.Run("send", "go").command.ProcessState
		cpu += state.UserTime() + state.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func BenchmarkHeadlessOneLine(b *testing.B)     { benchmarkTurn(b, 0) }
func BenchmarkHeadlessTwentyReads(b *testing.B) { benchmarkTurn(b, 20) }
