// Package ratio lets a benchmark compare two cases, on a machine of any speed and load.
package ratio

import (
	"slices"
	"testing"
	"time"
)

// Report runs the cases in turn, so that both meet the same load. Each returns the
// time that its own work took. It reports their medians, and the second over the first.
func Report(b *testing.B, base, scaled func() time.Duration) {
	var bases, scaleds []time.Duration
	for b.Loop() {
		bases, scaleds = append(bases, base()), append(scaleds, scaled())
	}
	b.ReportMetric(0, "ns/op") // it would count both cases and their preparation
	b.ReportMetric(Median(bases)/1e3, "base-µs")
	b.ReportMetric(Median(scaleds)/1e3, "scaled-µs")
	b.ReportMetric(Median(scaleds)/Median(bases), "ratio")
}

// Time is how long work takes.
func Time(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// Median sorts values.
func Median[N ~int64](values []N) float64 {
	slices.Sort(values)
	return float64(values[len(values)/2])
}
