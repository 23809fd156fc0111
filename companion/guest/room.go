package guest

import (
	"net/http"
	"sync"
)

// rooms are the conversations that have a stream or a writer now. The zero value has none.
type rooms struct {
	mu      sync.Mutex
	open    map[string]*room
	streams int
}

type room struct {
	floor sync.Mutex
	// The rest is guarded by rooms.mu.
	users   int
	streams map[chan none]bool
}

// enter and leave are called with mu held.
func (rs *rooms) enter(conversation string) *room {
	if rs.open == nil {
		rs.open = map[string]*room{}
	}
	if rs.open[conversation] == nil {
		rs.open[conversation] = &room{streams: map[chan none]bool{}}
	}
	r := rs.open[conversation]
	r.users++
	return r
}

func (rs *rooms) leave(conversation string) {
	r := rs.open[conversation]
	if r.users--; r.users == 0 {
		delete(rs.open, conversation)
	}
}

// takeFloor makes the caller a conversation's only writer until yield, which
// wakes its streams. A door holds the floor while the host takes a message or an
// answer, so that its frame comes before all that the agent says to it.
func (rs *rooms) takeFloor(conversation string) (yield func()) {
	rs.mu.Lock()
	r := rs.enter(conversation)
	rs.mu.Unlock()
	r.floor.Lock()
	return func() {
		r.floor.Unlock()
		rs.mu.Lock()
		defer rs.mu.Unlock()
		for changed := range r.streams {
			select {
			case changed <- none{}:
			default: // it has yet to look at an earlier change, and will see this one too
			}
		}
		rs.leave(conversation)
	}
}

// watch admits a stream, unless that passes a cap.
func (rs *rooms) watch(conversation string, perVisitor, total int) (changed chan none, stop func(), err error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.enter(conversation)
	if len(r.streams) >= perVisitor {
		err = refuse(http.StatusServiceUnavailable, "this session already has %d open streams: close one of its tabs", perVisitor)
	} else if rs.streams >= total {
		err = refuse(http.StatusServiceUnavailable, "the server already has %d open streams: try again later", total)
	}
	if err != nil {
		rs.leave(conversation)
		return nil, nil, err
	}
	changed = make(chan none, 1)
	r.streams[changed] = true
	rs.streams++
	return changed, func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		delete(r.streams, changed)
		rs.streams--
		rs.leave(conversation)
	}, nil
}
