package httpapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"agent/internal/session"
)

func TestAHugeListOfUploadsIsRefusedUnread(t *testing.T) {
	decode := func(ids int) (m session.Submit, err error) {
		body := `{"uploads":["a"` + strings.Repeat(`,"a"`, ids-1) + `]}`
		err = decodeBody(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), 1<<20, &m)
		return m, err
	}
	if m, err := decode(30); err != nil || len(m.Uploads) != 30 {
		t.Errorf("got %d uploads and %v", len(m.Uploads), err)
	}
	if m, err := decode(100_000); err == nil || !strings.Contains(err.Error(), "far more uploads") || m.Uploads != nil {
		t.Errorf("got %d uploads and %v", len(m.Uploads), err)
	}
}

func TestACommandIsSentAsTheFirstReleaseSentItAndReadBack(t *testing.T) {
	for want, command := range map[string]session.Command{
		"GET /peer/sessions/s/span?before=18446744073709551615&tail=60": session.ReadSpan{Before: session.End, Entries: 60},
		"GET /peer/sessions/s/spending/7":                               session.ReadSpending{Through: 7},
		"GET /peer/sessions/s/subagents/a%2Fb":                          session.ReadSubagent{Actor: "a/b"},
		"GET /api/sessions/s/assets/f":                                  session.ReadAsset{FileID: "f"},
		"GET /api/sessions/s/messages/%7Bid%7D%3F":                      session.ReadSent{Key: "{id}?"},
		"DELETE /api/sessions/s/queue/m":                                session.Withdraw{MessageID: "m"},
		"DELETE /api/sessions/s/uploads/u":                              session.DeleteUpload{UploadID: "u"},
	} {
		method, path, body := RequestFor("s", command)
		if method+" "+path != want || body != nil {
			t.Errorf("%T is sent as %s %s with %v, want %s", command, method, path, body, want)
		}
		var got session.Command
		var err error
		route, mux := releasedRoutes[session.Name(command)], http.NewServeMux()
		mux.HandleFunc(route.path, func(_ http.ResponseWriter, r *http.Request) { got, err = route.decode(r, command) })
		mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(method, path, nil))
		if got != command {
			t.Errorf("%s is read as %+v, %v", want, got, err)
		}
	}
}
