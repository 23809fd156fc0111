package exchange_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/transcript"
)

func TestARequestMakesNoCopyOfItsFiles(t *testing.T) {
	const size = 8 << 20
	file := media.File{Name: "a.png", Type: "image/png", Data: make([]byte, size)}
	req := model.Request{Messages: []model.Message{{Role: model.User, Text: "look", Media: []media.File{file}}}}
	forEach(t, func(t *testing.T, a api) {
		var received atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if n, _ := io.Copy(io.Discard, r.Body); n == r.ContentLength {
				received.Store(n)
			}
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		defer server.Close()

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = a.open(a.endpoint(server.URL)).Stream(t.Context(), req, func(transcript.Delta) {})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/2 || received.Load() < size*4/3 {
			t.Errorf("a file of %d bytes made a body of %d, and allocated %d", size, received.Load(), allocated)
		}
	})
}
