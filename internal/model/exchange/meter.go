package exchange

import (
	"errors"
	"io"
)

// These stop a server that never ends its reply. All are far above any model's
// output limit, and maxReplyBytes has room for the largest call.
const (
	maxReplyBytes = 16 << 20
	// maxShownBytes is for text and reasoning, which the views lay out and the store saves as they grow.
	maxShownBytes  = 4 << 20
	maxReplyEvents = 1 << 20
	// maxIdleBytes is how much may be read while the reply does not grow.
	maxIdleBytes = 2 * maxReplyBytes
)

// PartSize is what each block, item or call adds to an Assembly's Size beside its
// content, which bounds their number too.
const PartSize = 1 << 10

var errEndless = errors.New("the reply passed 4 MiB of text, 16 MiB in all or a million pieces, and was stopped: the model or its server is in a loop")

// meter fails a stream that has gone on for too long.
type meter struct {
	io.ReadCloser
	size, events, idle int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.spent() {
		return 0, errEndless
	}
	n, err := m.ReadCloser.Read(p)
	m.idle += n
	return n, err
}

// note takes the reply's size after an event, and says whether it has grown.
func (m *meter) note(size int) (grown bool) {
	if m.events++; size > m.size {
		m.size, m.idle, grown = size, 0, true
	}
	return grown
}

func (m *meter) spent() bool {
	return m.size > maxReplyBytes || m.events > maxReplyEvents || m.idle >= maxIdleBytes
}
