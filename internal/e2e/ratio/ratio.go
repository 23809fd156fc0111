// Package ratio lets a benchmark compare two cases, on a machine of any speed and load.
package ratio

import (
	"slices"
	"testing"
	"time"
)

// fewest is how many samples a median has, however short -benchtime is.
const fewest = 31

// Report runs the cases in turn, so that both meet the same load. Each returns the
// time that its own work took. It reports their medians, and the second over the first.
func Report(b *testing.B, base, scaled func() time.Duration) {
	var bases, scaleds []time.Duration
	sample := func() { bases, scaleds = append(bases, base()), append(scaleds, scaled()) }
	for b.Loop() {
		sample()
	}
	for len(bases) < fewest {
		sample()
	}
	b.ReportMetric(0, "ns/op") // it would count both cases and their preparation
	b.ReportMetric(median(bases)/1e3, "base-µs")
	b.ReportMetric(median(scaleds)/1e3, "scaled-µs")
	b.ReportMetric(median(scaleds)/median(bases), "ratio")
}

// Time is how long work takes.
func Time(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(values []time.Duration) float64 {
	slices.Sort(values)
	return float64(values[len(values)/2])
}
