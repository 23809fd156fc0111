package exchange

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// trickle has one more byte ready after each gap.
type trickle struct {
	began       time.Time
	gap         time.Duration
	size        int
	sent, waits int
}

func (r *trickle) Read(p []byte) (int, error) {
	if r.sent == r.size {
		return 0, io.EOF
	}
	r.sent++
	if wait := time.Until(r.began.Add(time.Duration(r.sent) * r.gap)); wait > 0 {
		r.waits++
		time.Sleep(wait)
	}
	return copy(p, "x"), nil
}

func TestOnlyALongFastStreamIsBatched(t *testing.T) {
	for name, c := range map[string]struct {
		gap, late       time.Duration
		size, mostWaits int
	}{
		"fast":  {gap: time.Millisecond, late: batchInterval, size: 3000, mostWaits: 400},
		"short": {gap: time.Millisecond, size: batchAfter, mostWaits: batchAfter},
		"slow":  {gap: 2 * batchInterval, size: 300, mostWaits: 300},
	} {
		synctest.Test(t, func(t *testing.T) {
			source := &trickle{began: time.Now(), gap: c.gap, size: c.size}
			got, err := io.ReadAll(&batchedBody{ReadCloser: io.NopCloser(source)})
			late := time.Since(source.began) - time.Duration(c.size)*c.gap
			if err != nil || string(got) != strings.Repeat("x", c.size) || late > c.late || source.waits > c.mostWaits {
				t.Errorf("%s: %d bytes came %v late after %d waits: %v", name, len(got), late, source.waits, err)
			}
		})
	}
}
