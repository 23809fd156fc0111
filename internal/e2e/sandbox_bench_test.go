//go:build linux

package e2e

import (
	"fmt"
	"testing"
	"time"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// BenchmarkSandboxedTrue compares the model's `true` in the sandbox with one outside it, from the call's
// start to its result. first-ms is a session's first sandboxed call, which also starts the sandbox.
func BenchmarkSandboxedTrue(b *testing.B) {
	for _, mechanism := range mechanisms {
		b.Run(mechanism, func(b *testing.B) {
			w := sandboxWorld(b, mechanism)
			w.commitAFile()
			var bare, sandboxed, first []time.Duration
			for b.Loop() {
				bare = append(bare, w.timeTrue("--allow", "shell")[1:]...)
				times := w.timeTrue("--mode", "auto")
				first, sandboxed = append(first, times[0]), append(sandboxed, times[1:]...)
			}
			b.ReportMetric(0, "ns/op") // It would count whole turns.
			b.ReportMetric(meanMilliseconds(bare), "bare-ms")
			b.ReportMetric(meanMilliseconds(sandboxed), "sandboxed-ms")
			b.ReportMetric(meanMilliseconds(sandboxed)-meanMilliseconds(bare), "extra-ms")
			b.ReportMetric(meanMilliseconds(first), "first-ms")
		})
	}
}

// timeTrue runs a turn of many commands that do nothing, and returns how long each took.
func (w *world) timeTrue(flags ...string) (times []time.Duration) {
	var calls []modeltest.Call
	for i := range 60 {
		calls = append(calls, commandCall(fmt.Sprint("true ", i))) // Equal calls would count as a loop.
	}
	var started time.Time
	for _, e := range w.WillCall(calls...).Run(append([]string{"send", "--json", "go"}, flags...)...).Events() {
		switch body := e.Body.(type) {
		case transcript.ToolStart:
			started = e.Time
		case transcript.ToolResult:
			equal(w.t, "the call's state", body.State, transcript.CallOK)
			times = append(times, e.Time.Sub(started))
		}
	}
	return times
}

// meanMilliseconds is used in place of a median, since the times of records are whole milliseconds.
func meanMilliseconds(times []time.Duration) float64 {
	var total time.Duration
	for _, each := range times {
		total += each
	}
	return milliseconds(total) / float64(len(times))
}
