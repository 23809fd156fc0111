package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"agent/internal/httpapi"
	"agent/internal/transcript"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serveNotices streams numbered notices after Last-Event-ID, up to last, until the test ends.
func serveNotices(t *testing.T, last uint64, text string) Client {
	listener, err := httpapi.ListenSocket(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seq, _ := httpapi.LastEventID(r)
		httpapi.Stream(w, r, func(_ context.Context, send httpapi.Send) {
			for seq++; seq <= last; seq++ {
				if send(seq, "notice", transcript.Event{Seq: seq, Body: transcript.Notice{Text: text}}) != nil {
					return
				}
			}
		})
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return Client(listener.Addr().String())
}

func TestReconnectingReadersMissNothingWhileAnotherHasStalled(t *testing.T) {
	const last = 2000
	text := strings.Repeat("a line\n\ndata: forged\n", 200)
	client := serveNotices(t, last, text)

	stalled, err := net.Dial("unix", string(client))
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	fmt.Fprint(stalled, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")

	hangUp := errors.New("hang up")
	for seq := uint64(0); seq < last; {
		err := client.Follow(t.Context(), "/", seq, func(e transcript.Event) error {
			if seq++; e.Seq != seq || e.Body != (transcript.Notice{Text: text}) {
				t.Fatalf("got event %d in the place of %d", e.Seq, seq)
			}
			if seq%100 == 0 {
				return hangUp
			}
			return nil
		})
		if !errors.Is(err, hangUp) {
			t.Fatal(err)
		}
	}
}

func TestAStreamEndsAfterAllThatWasSentHoweverLarge(t *testing.T) {
	received := 0
	err := serveNotices(t, 3, strings.Repeat("x", 1<<20)).Follow(t.Context(), "/", 0, func(transcript.Event) error {
		received++
		return nil
	})
	if received != 3 || !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %d events and then %v", received, err)
	}
}
