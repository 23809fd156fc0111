package exchange_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"agent/internal/model/exchange"
)

func TestAConnectionIsReusedThoughTheResponseEndsAfterItsLastEvent(t *testing.T) {
	usual := *exchange.DrainGrace
	*exchange.DrainGrace = time.Minute
	t.Cleanup(func() { *exchange.DrainGrace = usual })

	const requests = 20
	clients := make(chan string, requests)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clients <- r.RemoteAddr
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(2 * time.Millisecond)
	}))
	t.Cleanup(server.Close)
	connections := map[string]bool{}
	for range requests {
		ask(t, chatAPI.open(chatAPI.endpoint(server.URL)), hello)
		connections[<-clients] = true
	}
	if len(connections) > requests*3/4 {
		t.Errorf("%d requests used %d connections", requests, len(connections))
	}
}
