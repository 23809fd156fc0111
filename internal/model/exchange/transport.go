package exchange

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
	"time"

	"agent/internal/config"
	"agent/internal/model/connect"
)

const maxErrorSize = 64 << 10

// transport returns either an event stream, timed by the watchdog, or an error. A redirect is an error
// too, so the conversation is never sent to an address that the user did not configure.
type transport struct {
	endpoint config.Endpoint
	watchdog *watchdog
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r, err := attachFiles(r)
	if err != nil {
		return nil, err
	}
	res, err := connect.Transport{Endpoint: t.endpoint}.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	res.Body = &batchedBody{ReadCloser: watchedBody{res.Body, t.watchdog}}
	if res.StatusCode == http.StatusOK && t.endpoint.Cloud == config.Bedrock &&
		strings.HasPrefix(res.Header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
		return res, nil // The Messages adapter has its SDK turn these frames into events.
	}
	return requireStream(res)
}

// requireStream returns res if it is an event stream. It turns any other response, including a redirect,
// into a *serverError.
func requireStream(res *http.Response) (*http.Response, error) {
	body := bufio.NewReader(res.Body)
	if res.StatusCode == http.StatusOK && isStream(res.Header, body) {
		// The blank line ends a last event that the server left open.
		res.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(body, strings.NewReader("\n\n")), res.Body}
		return res, nil
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxErrorSize))
	if err != nil && res.StatusCode == http.StatusOK {
		return nil, err
	}
	serverErr, isError := parseServerError(data)
	serverErr.header = res.Header
	if res.StatusCode != http.StatusOK || !isError {
		serverErr.status = res.StatusCode
	}
	return nil, serverErr
}

// isStream reports whether a response is an event stream. Small servers and proxies send the wrong
// Content-Type, so it also looks at the first bytes.
func isStream(header http.Header, body *bufio.Reader) bool {
	if strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") {
		return true
	}
	start, _ := body.Peek(len("event:"))
	field, _, found := bytes.Cut(bytes.TrimSpace(start), []byte(":"))
	return found && (len(field) == 0 || string(field) == "data" || string(field) == "event")
}

const (
	// batchInterval is shorter than a frame on the screen, so the pause cannot be seen.
	batchInterval = 25 * time.Millisecond
	// batchAfter is how many waits for the server come before the first pause, so that a short reply, such
	// as a tool call, is never delayed.
	batchAfter = 100
	// shortestWait is the least time that counts as a wait. A read of buffered bytes takes less.
	shortestWait = 100 * time.Microsecond
)

// batchedBody pauses between the reads of a fast stream so that each read gets several events, because
// waking up for an event costs more CPU than handling it. It pauses only after a read that had to wait for
// the server, so it never falls behind.
type batchedBody struct {
	io.ReadCloser
	waits int
	due   time.Time
}

func (b *batchedBody) Read(p []byte) (int, error) {
	time.Sleep(time.Until(b.due))
	began := time.Now()
	n, err := b.ReadCloser.Read(p)
	if time.Since(began) > shortestWait {
		b.waits++
		if b.waits > batchAfter {
			b.due = began.Add(batchInterval)
		}
	}
	return n, err
}
