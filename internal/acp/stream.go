package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/media"
)

// maxMessage is the longest line that the SDK reads. A longer one would end the connection.
const maxMessage = 10 << 20

// stream stands between the editor's pipes and the SDK. It refuses a request that is too
// long, and counts the requests that have no response yet, so that the exit can wait for them.
type stream struct {
	in      *bufio.Reader
	unread  []byte
	started chan struct{}

	// writing keeps each line whole.
	writing sync.Mutex
	out     io.Writer
	// broken is closed when a write has failed.
	broken    chan struct{}
	breakOnce sync.Once

	// answered guards unanswered, and is signalled when that falls.
	answered   *sync.Cond
	unanswered int
}

// envelope is the part of a JSON-RPC message that says what kind it is.
type envelope struct {
	ID     *json.RawMessage `json:"id"`
	Method string           `json:"method"`
}

func newStream(in io.Reader, out io.Writer) *stream {
	return &stream{
		in: bufio.NewReader(in), out: out,
		started: make(chan struct{}), broken: make(chan struct{}), answered: sync.NewCond(&sync.Mutex{}),
	}
}

// start lets Read return. The SDK begins to read before its connection can be stored.
func (s *stream) start() { close(s.started) }

func (s *stream) Read(p []byte) (int, error) {
	<-s.started
	for len(s.unread) == 0 {
		line, err := s.in.ReadBytes('\n')
		if len(line) == 0 {
			return 0, err
		}
		var message envelope
		isRequest := json.Unmarshal(line, &message) == nil && message.ID != nil && message.Method != ""
		if isRequest {
			s.countUnanswered(1)
		}
		if len(line) < maxMessage {
			s.unread = line
		} else if isRequest {
			s.refuse(*message.ID)
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) refuse(id json.RawMessage) {
	reason := badRequest("the message is larger than %s: attach less, or name the files and let the agent read them", media.Size(maxMessage))
	response, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": requestError(reason)}) // The ID was read as JSON.
	_, _ = s.Write(append(response, '\n'))                                                                 // A failure closes s.broken.
}

// Write takes one whole message.
func (s *stream) Write(line []byte) (int, error) {
	s.writing.Lock()
	n, err := s.out.Write(line)
	s.writing.Unlock()
	if err != nil {
		s.breakOnce.Do(func() { close(s.broken) })
	}
	var message envelope
	isUpdate := bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0","method":"`+sdk.ClientMethodSessionUpdate)) // Most lines are, and need no parsing.
	if !isUpdate && json.Unmarshal(line, &message) == nil && message.Method == "" {
		s.countUnanswered(-1)
	}
	return n, err
}

func (s *stream) countUnanswered(change int) {
	s.answered.L.Lock()
	defer s.answered.L.Unlock()
	s.unanswered += change
	s.answered.Broadcast()
}

// awaitResponses returns once every request so far has been answered.
func (s *stream) awaitResponses() {
	s.answered.L.Lock()
	defer s.answered.L.Unlock()
	for s.unanswered > 0 {
		s.answered.Wait()
	}
}
