package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"agent/internal/crash"
)

// maxMessageBytes has room for the largest picture. A longer message, which a page can cause, is dropped.
const maxMessageBytes = 96 << 20

var errClosed = errors.New("the browser has ended")

// object is the parameters of a command.
type object = map[string]any

// message is the reply to a command if it has an ID, and otherwise an event.
type message struct {
	ID     int
	Result json.RawMessage
	Error  *struct{ Message string }
	Method string
	Params json.RawMessage
}

// devtools is a client of the DevTools protocol. Each message is a JSON object followed by a zero byte.
type devtools struct {
	commands, replies *os.File
	// closed is closed when no more messages will come.
	closed chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
}

// connect gives cmd a pair of pipes, and calls start. The caller must call listen and then close.
func connect(cmd *exec.Cmd, start func() error) (*devtools, error) {
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirCommands.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		commands.Close()
		return nil, err
	}
	defer theirReplies.Close()
	err = passPipes(cmd, theirCommands, theirReplies)
	if err == nil {
		err = start()
	}
	if err != nil {
		commands.Close()
		replies.Close()
		return nil, err
	}
	return &devtools{commands: commands, replies: replies, closed: make(chan struct{}), waiting: map[int]chan message{}}, nil
}

// listen starts reading. onEvent is called for one event at a time, and may use send but not call.
func (d *devtools) listen(onEvent func(method string, params json.RawMessage)) {
	go func() {
		defer crash.Guard()
		defer close(d.closed)
		reader := bufio.NewReaderSize(d.replies, 64<<10)
		for {
			data, err := readMessage(reader)
			if err != nil {
				return
			}
			var m message
			switch {
			case json.Unmarshal(data, &m) != nil:
			case m.ID == 0:
				onEvent(m.Method, m.Params)
			default:
				d.deliver(m)
			}
		}
	}()
}

// readMessage returns the next message, or nil in place of one that is too long.
func readMessage(reader *bufio.Reader) (data []byte, err error) {
	for {
		piece, err := reader.ReadSlice(0)
		if len(data) <= maxMessageBytes {
			data = append(data, piece...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil, len(data) > maxMessageBytes:
			return nil, err
		default:
			return data[:len(data)-1], nil
		}
	}
}

func (d *devtools) deliver(reply message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if waiter, found := d.waiting[reply.ID]; found {
		delete(d.waiting, reply.ID)
		waiter <- reply
	}
}

// close waits until onEvent is no longer called.
func (d *devtools) close() {
	d.commands.Close()
	d.replies.Close()
	<-d.closed
}

// send sends a command to a page's session, or to the browser if session is "". The reply, which need not be read,
// arrives on the channel.
func (d *devtools) send(session, method string, params object) <-chan message {
	reply := make(chan message, 1)
	d.mu.Lock()
	d.lastID++
	id := d.lastID
	d.waiting[id] = reply
	d.mu.Unlock()
	data, _ := json.Marshal(struct { // The parameters are plain values.
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
	}{id, session, method, params})
	_, _ = d.commands.Write(append(data, 0)) // The reader notices a browser that has ended. A File serializes writes.
	return reply
}

// call is send, and decodes the reply into result unless that is nil.
func (d *devtools) call(ctx context.Context, session, method string, params object, result any) error {
	select {
	case reply := <-d.send(session, method, params):
		if reply.Error != nil {
			return fmt.Errorf("the browser refused %s: %s", method, reply.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, result)
	case <-d.closed:
		return errClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
