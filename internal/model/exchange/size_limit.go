package exchange

import (
	"errors"
	"io"
)

// These limits stop a server that never ends its reply. All are far above any model's output limit, and
// maxReplyBytes is enough for the largest tool call.
const (
	maxReplyBytes = 16 << 20
	// maxShownBytes limits text and reasoning, which cost more because they are drawn and saved as they
	// grow.
	maxShownBytes  = 4 << 20
	maxReplyEvents = 1 << 20
	// maxIdleBytes is how much may be read while the reply does not grow.
	maxIdleBytes = 2 * maxReplyBytes
)

// PartSize is the overhead that each block, item or call adds to an Accumulator's Size. Counting it limits
// the number of empty parts too.
const PartSize = 1 << 10

var errTooLong = errors.New("the reply passed 4 MiB of text, 16 MiB in all or a million pieces, and was stopped: the model or its server is in a loop")

// limitedBody fails the reads of a stream that has exceeded one of the limits above.
type limitedBody struct {
	io.ReadCloser
	size, events, idle int
}

func (b *limitedBody) Read(p []byte) (int, error) {
	if b.exceeded() {
		return 0, errTooLong
	}
	n, err := b.ReadCloser.Read(p)
	b.idle += n
	return n, err
}

// countEvent records an event and the reply's size after it. It reports whether the reply has grown.
func (b *limitedBody) countEvent(size int) (grown bool) {
	b.events++
	if size > b.size {
		b.size, b.idle, grown = size, 0, true
	}
	return grown
}

func (b *limitedBody) exceeded() bool {
	return b.size > maxReplyBytes || b.events > maxReplyEvents || b.idle >= maxIdleBytes
}
