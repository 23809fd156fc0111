package wire

import (
	"errors"
	"net/http"
	"testing"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestAnOwnerThatKnowsNoErrorCodeIsStillStopped(t *testing.T) {
	type releasedStop struct {
		MessageID string `json:"message_id"`
		Failure   string `json:"failure"`
	}
	stops := make(chan releasedStop, 1)
	mux := http.NewServeMux()
	mux.Handle("POST /peer/sessions/s/stop", httpapi.Route(httpapi.SmallBody, func(_ *http.Request, stop releasedStop) (any, error) {
		stops <- stop
		return session.None{}, nil
	}))
	listener, err := httpapi.ListenSocket(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	server := httpapi.NewServer()
	server.Serve(listener, mux)

	stop := session.Stop{MessageID: "m", Failure: "timed out", ErrorCode: transcript.InternalError}
	if err := errors.Join(Client(listener.Addr().String()).Send(t.Context(), "s", stop, nil), server.Close()); err != nil {
		t.Fatal(err)
	}
	if got := <-stops; got != (releasedStop{"m", "timed out"}) {
		t.Errorf("the owner got %+v", got)
	}
}
