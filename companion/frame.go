package companion

import (
	"io"
	"net/http"

	"agent/companion/render"
)

// serveFrameHost serves the document in which the page runs untrusted HTML. It holds no data, so it needs no token.
func serveFrameHost(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", render.FramePolicy+"; sandbox allow-scripts allow-forms; frame-ancestors 'self'")
	// An empty allowlist also stops what a content security policy does not cover: WebRTC, preconnect and DNS prefetch.
	w.Header().Set("Connection-Allowlist", "()")
	_, _ = io.WriteString(w, render.FrameHost()) // the client has gone, and there is nobody to tell
}
