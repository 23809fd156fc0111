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
