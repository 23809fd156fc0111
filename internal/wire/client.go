// Package wire is the client of another agent process's Unix socket. The host uses it
// to forward a command to the process that owns a session. That process may be an
// earlier release, so the requests are those that package httpapi describes.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"strconv"
	"time"

	"agent/internal/httpapi"
	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
)

// ErrUnreachable means that no answer came. The request may have been carried
// out, so only a request with a retry key, or with no effect, is safe to repeat.
var ErrUnreachable = errors.New("the process does not answer")

// answerTimeout is how long a stopped process can keep a client waiting.
const answerTimeout = 20 * time.Second

// Client calls the process that serves the Unix socket at this path.
type Client string

// Listening reports whether a process serves the socket.
func Listening(socket string) bool { return httpapi.Probe(socket) == nil }

// Send gives a command to a session, and reads the result as Call does.
func (c Client) Send(ctx context.Context, id string, command session.Command, result any) error {
	method, path, body := httpapi.RequestFor(id, command)
	err := c.Call(ctx, method, path, body, result)
	// The first release refuses a Stop that has an ErrorCode, and the message must stop all the same.
	if stop, ok := command.(session.Stop); ok && stop.ErrorCode != "" && session.Is(err, session.BadRequest) {
		stop.ErrorCode = ""
		return c.Send(ctx, id, stop, result)
	}
	return err
}

// Call sends body as JSON, if it is not nil, and reads the answer's data into data. If
// data is a *media.File or an *io.ReadCloser, it gets the bytes of the answer instead.
func (c Client) Call(ctx context.Context, method, path string, body, data any) error {
	var encoded []byte
	if body != nil {
		var err error
		encoded, err = json.Marshal(body)
		if err != nil {
			return err
		}
	}
	response, err := c.do(ctx, method, path, encoded, nil)
	if err != nil {
		return err
	}
	if stream, ok := data.(*io.ReadCloser); ok {
		*stream = response.Body
		return nil
	}
	defer response.Body.Close()
	if file, ok := data.(*media.File); ok {
		_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
		*file = media.File{Name: disposition["filename"], Type: response.Header.Get("Content-Type")}
		file.Data, err = io.ReadAll(response.Body)
		return unreachable(ctx, err)
	}
	return unreachable(ctx, json.NewDecoder(response.Body).Decode(&httpapi.Success{Data: data}))
}

// Answers reports whether the process takes requests. The system accepts
// connections for a suspended process too, and that process would carry out a
// request long after its sender had given up.
func (c Client) Answers(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := c.Call(ctx, http.MethodGet, "/", nil, nil)
	_, refused := errors.AsType[*session.Error](err)
	return err == nil || refused
}

// Follow calls each with the events that come after the sequence number after, until
// each fails or the stream ends. An event that arrives only in part is dropped.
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
	failure := &session.Error{}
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
