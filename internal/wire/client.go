package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"agent/internal/transcript"
)

// ErrUnreachable means that no answer came. The request may have been carried
// out, so only one with a retry key, or with no effect, is safe to repeat.
var ErrUnreachable = errors.New("the process does not answer")

// answerTimeout is how long a stopped process can keep a client waiting.
const answerTimeout = 20 * time.Second

// Client calls the process that serves the Unix socket at this path.
type Client string

// Call sends body as JSON, if it is not nil, and reads the answer's data into data.
func (c Client) Call(ctx context.Context, method, path string, body, data any) error {
	var encoded []byte
	if body != nil {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return err
		}
	}
	response, err := c.do(ctx, method, path, encoded, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return unreachable(ctx, json.NewDecoder(response.Body).Decode(&success{data}))
}

// Answers reports whether the process takes requests. The system accepts
// connections for one that is suspended, which would carry out a request long
// after its sender had given up.
func (c Client) Answers(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := c.Call(ctx, http.MethodGet, "/", nil, nil)
	_, refused := errors.AsType[*Error](err)
	return err == nil || refused
}

// Get returns a response that has no envelope. The caller closes its body.
func (c Client) Get(ctx context.Context, path string) (*http.Response, error) {
	return c.do(ctx, http.MethodGet, path, nil, nil)
}

// Follow hands each event after the record after to each, until that fails or
// the stream ends. An event that the end cuts short is never handed over.
func (c Client) Follow(ctx context.Context, path string, after uint64, each func(transcript.Event) error) error {
	response, err := c.do(ctx, http.MethodGet, path, nil, http.Header{"Last-Event-Id": {strconv.FormatUint(after, 10)}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return unreachable(ctx, err)
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			var e transcript.Event
			if err := json.Unmarshal(data, &e); err != nil {
				return fmt.Errorf("the session's owner is another version of agent: %w", err)
			}
			if err := each(e); err != nil {
				return err
			}
		}
	}
}

func (c Client) do(ctx context.Context, method, path string, body []byte, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		req.Header = header
	}
	transport := &http.Transport{
		DisableKeepAlives:     true,
		ResponseHeaderTimeout: answerTimeout,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", string(c))
		},
	}
	response, err := transport.RoundTrip(req)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	failure := &Error{}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(failure); err != nil {
		return nil, unreachable(ctx, err)
	}
	return nil, failure
}

func unreachable(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}
