package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/r3labs/sse/v2"

	"agent/internal/crash"
	"agent/internal/session"
)

const (
	defaultKeepalive = 15 * time.Second
	// stallTimeout is how long a client may leave a frame unread before it is dropped.
	stallTimeout = 30 * time.Second
	streamName   = "events"
)

// Send writes one frame, whose data is the JSON of data. It blocks while the
// client is behind, and fails once the client has gone.
type Send func(id uint64, event string, data any) error

// LastEventID returns the record that a reconnecting client already has.
func LastEventID(r *http.Request) (uint64, error) {
	header := r.Header.Get("Last-Event-ID")
	if header == "" {
		return 0, nil
	}
	id, err := strconv.ParseUint(header, 10, 64)
	if err != nil {
		return 0, session.Errorf(session.BadRequest, "Last-Event-ID must be a sequence number")
	}
	return id, nil
}

// Stream answers r with the frames that pump sends, until pump returns or the client leaves.
//
// An sse.Server stalls all of a stream's clients when one stops reading, so each
// connection gets a server of its own, and a slow client holds up only its pump.
func Stream(w http.ResponseWriter, r *http.Request, pump func(context.Context, Send)) {
	StreamEvery(w, r, defaultKeepalive, pump)
}

// StreamEvery is Stream with another interval between its keepalive comments.
func StreamEvery(w http.ResponseWriter, r *http.Request, keepalive time.Duration, pump func(context.Context, Send)) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	unsubscribed := make(chan struct{})
	server := sse.NewWithCallback(nil, func(string, *sse.Subscriber) { close(unsubscribed) })
	server.AutoReplay, server.BufferSize = false, 1
	server.Headers = map[string]string{"X-Accel-Buffering": "no"}
	server.CreateStream(streamName)

	out := &streamWriter{ResponseWriter: w, cancel: cancel, subscribed: make(chan struct{})}
	var pumps sync.WaitGroup
	pumps.Go(func() {
		defer crash.Guard()
		<-out.subscribed
		pump(ctx, func(id uint64, event string, data any) error {
			line, err := json.Marshal(data) // JSON has no raw newline to forge a frame with
			if err != nil {
				return err
			}
			server.Publish(streamName, &sse.Event{ID: strconv.AppendUint(nil, id, 10), Event: []byte(event), Data: line})
			return ctx.Err()
		})
		server.Publish(streamName, &sse.Event{}) // an empty event ends the response, after all before it
	})
	pumps.Go(func() {
		<-out.subscribed
		Every(ctx, keepalive, func() { server.Publish(streamName, &sse.Event{Comment: []byte("keepalive")}) })
	})

	inner := r.Clone(ctx)
	inner.URL = &url.URL{RawQuery: "stream=" + streamName}
	inner.Header.Del("Last-Event-ID")
	server.ServeHTTP(out, inner)

	// Closing the server before it has dropped the subscriber leaks a goroutine.
	cancel()
	<-unsubscribed
	server.Close()
	pumps.Wait()
}

// streamWriter gives each write a deadline, and cancels the stream when a write fails.
type streamWriter struct {
	http.ResponseWriter
	cancel     context.CancelFunc
	subscribed chan struct{}
	once       sync.Once
}

func (w *streamWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout))
	n, err := w.ResponseWriter.Write(p)
	if err != nil {
		w.cancel()
	}
	return n, err
}

// Flush is first called when the sse.Server has subscribed the client, which starts the pumps.
func (w *streamWriter) Flush() {
	if http.NewResponseController(w.ResponseWriter).Flush() != nil {
		w.cancel()
	}
	w.once.Do(func() { close(w.subscribed) })
}
