package guest

import (
	"net/http"
	"sync"
)

// locks has an entry for each conversation that has an open stream or a writer. The zero value is ready to use.
type locks struct {
	mu             sync.Mutex
	byConversation map[string]*conversationLock
	streams        int
}

type conversationLock struct {
	writer sync.Mutex
	// The other fields are guarded by locks.mu.
	references int
	streams    map[chan none]bool
}

// acquire takes a reference to a conversation's entry, which release drops. The caller of either holds mu.
func (ls *locks) acquire(conversation string) *conversationLock {
	if ls.byConversation == nil {
		ls.byConversation = map[string]*conversationLock{}
	}
	if ls.byConversation[conversation] == nil {
		ls.byConversation[conversation] = &conversationLock{streams: map[chan none]bool{}}
	}
	l := ls.byConversation[conversation]
	l.references++
	return l
}

func (ls *locks) release(conversation string) {
	l := ls.byConversation[conversation]
	l.references--
	if l.references == 0 {
		delete(ls.byConversation, conversation)
	}
}

// lock makes the caller a conversation's only writer until unlock, which also wakes the conversation's streams.
// A handler holds the lock while the host accepts a message or an answer, so that the visitor's frame comes
// before the agent's reply.
func (ls *locks) lock(conversation string) (unlock func()) {
	ls.mu.Lock()
	l := ls.acquire(conversation)
	ls.mu.Unlock()
	l.writer.Lock()
	return func() {
		l.writer.Unlock()
		ls.mu.Lock()
		defer ls.mu.Unlock()
		for changed := range l.streams {
			select {
			case changed <- none{}:
			default: // the stream already has a wake-up pending
			}
		}
		ls.release(conversation)
	}
}

// watch registers a stream, unless that would exceed a limit. changed gets a value after each write.
func (ls *locks) watch(conversation string, perVisitor, total int) (changed chan none, stop func(), err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.acquire(conversation)
	if len(l.streams) >= perVisitor {
		err = refuse(http.StatusServiceUnavailable, "this session already has %d open streams: close one of its tabs", perVisitor)
	} else if ls.streams >= total {
		err = refuse(http.StatusServiceUnavailable, "the server already has %d open streams: try again later", total)
	}
	if err != nil {
		ls.release(conversation)
		return nil, nil, err
	}
	changed = make(chan none, 1)
	l.streams[changed] = true
	ls.streams++
	return changed, func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		delete(l.streams, changed)
		ls.streams--
		ls.release(conversation)
	}, nil
}
