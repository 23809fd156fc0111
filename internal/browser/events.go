package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
)

// maxTracked bounds the requests under way, and the refusals, that are remembered.
const maxTracked = 1000

// networkEvent has the fields that are used of the Network and Fetch domains' events.
type networkEvent struct {
	RequestID, FrameID, LoaderID string
	Type                         string
	Request, Response            struct {
		URL    string
		Status int
	}
	ErrorText, BlockedReason string
	Canceled                 bool
}

// handle takes each event of the browser and of the page.
func (p *page) handle(method string, params json.RawMessage) {
	if method == "Fetch.requestPaused" {
		p.intercept(decode[networkEvent](params))
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch method {
	case "Inspector.targetCrashed":
		p.markCrashed()
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		if decode[networkEvent](params).FrameID == p.frame && p.document != "" {
			p.loaded, p.lastActive = method == "Page.frameStoppedLoading", time.Now()
		}
	case "Page.javascriptDialogOpening":
		dialog := decode[struct{ Type, Message string }](params)
		p.problems.add(fmt.Sprintf("Dismissed a dialog (%s): %s", dialog.Type, dialog.Message))
		p.devtools.send(p.session, "Page.handleJavaScriptDialog", object{"accept": dialog.Type == "beforeunload"})
	case "Runtime.exceptionThrown":
		p.problems.add(decode[exceptionEvent](params).String())
	case "Runtime.consoleAPICalled":
		if call := decode[consoleEvent](params); call.Type == "error" || call.Type == "assert" {
			p.problems.add(call.String())
		}
	case "Log.entryAdded":
		entry := decode[struct{ Entry struct{ Level, Text string } }](params).Entry
		// The Network domain says more about a failed load.
		if entry.Level == "error" && !strings.HasPrefix(entry.Text, "Failed to load resource") {
			p.problems.add(entry.Text)
		}
	case "Network.requestWillBeSent":
		p.requestStarted(decode[networkEvent](params))
	case "Network.responseReceived":
		p.responseReceived(decode[networkEvent](params))
	case "Network.loadingFinished", "Network.loadingFailed":
		p.requestEnded(decode[networkEvent](params))
	}
}

// decode leaves empty the fields that an event lacks, or has with another type.
func decode[T any](params json.RawMessage) (event T) {
	_ = json.Unmarshal(params, &event)
	return event
}

// intercept answers a request that the browser has paused.
func (p *page) intercept(event networkEvent) {
	var response *Response
	address, err := url.Parse(escapeStrayPercents(event.Request.URL))
	if err == nil {
		response, err = p.request.Intercept(address)
	}
	switch {
	case err != nil:
		p.mu.Lock()
		if len(p.refusals) < maxTracked {
			p.refusals[clip(event.Request.URL)] = err.Error()
		}
		p.mu.Unlock()
		p.devtools.send("", "Fetch.failRequest", object{"requestId": event.RequestID, "errorReason": "AccessDenied"})
	case response != nil:
		headers := []object{}
		for name, value := range response.Header {
			headers = append(headers, object{"name": name, "value": value})
		}
		body := append([]byte{}, response.Body...) // A nil body would be sent as null.
		p.devtools.send("", "Fetch.fulfillRequest", object{"requestId": event.RequestID, "responseCode": response.Status, "responseHeaders": headers, "body": body})
	default:
		p.devtools.send("", "Fetch.continueRequest", object{"requestId": event.RequestID})
	}
}

// escapeStrayPercents escapes each % that starts no escape, as in 100%.png. Browsers allow those, and Go does not.
func escapeStrayPercents(address string) string {
	parts := strings.Split(address, "%")
	for i, part := range parts[1:] {
		if _, err := url.PathUnescape("%" + part); err != nil {
			parts[i+1] = "25" + part
		}
	}
	return strings.Join(parts, "%")
}

func (p *page) requestStarted(event networkEvent) {
	if event.Type == "Document" && event.FrameID == p.frame {
		p.document, p.url, p.status, p.failure, p.loaded = event.RequestID, event.Request.URL, 0, "", false
		clear(p.pending) // The last document's requests end with it, and no event says so.
	}
	// A worker's script, which has no loader, ends in the worker's own session. An event stream never ends.
	if len(p.pending) < maxTracked && event.LoaderID != "" && event.Type != "EventSource" {
		p.pending[event.RequestID], p.lastActive = clip(event.Request.URL), time.Now()
	}
}

func (p *page) responseReceived(event networkEvent) {
	switch response := event.Response; {
	case event.RequestID == p.document:
		p.status = response.Status
	case response.Status >= 400 && !isFavicon(response.URL):
		p.problems.add(fmt.Sprintf("Failed to load %s: HTTP %d", clip(response.URL), response.Status))
	}
	if event.Type == "Document" && event.RequestID != p.document {
		delete(p.pending, event.RequestID) // A frame of another site ends in a session of its own.
	}
}

func (p *page) requestEnded(event networkEvent) {
	address, found := p.pending[event.RequestID]
	if !found {
		return
	}
	delete(p.pending, event.RequestID)
	p.lastActive = time.Now()
	code := cmp.Or(event.BlockedReason, event.ErrorText)
	switch {
	case code == "" || event.Canceled || isFavicon(address):
	case event.RequestID == p.document:
		p.failure = address + ", which did not load: " + p.reasonFor(address, event.ErrorText)
	default:
		p.problems.add("Failed to load " + address + ": " + p.reasonFor(address, cmp.Or(event.ErrorText, code)))
	}
}

// isFavicon reports whether the browser asks for a URL whether or not the page names it.
func isFavicon(address string) bool { return strings.HasSuffix(address, "/favicon.ico") }

// reasonFor returns why a load was refused or could not connect, or else the browser's error code. The caller holds p.mu.
func (p *page) reasonFor(address, code string) string {
	if reason, refused := p.refusals[clip(address)]; refused {
		return reason
	}
	u, err := url.Parse(address)
	if err != nil || code != "net::ERR_SOCKS_CONNECTION_FAILED" {
		return code
	}
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	if failure, found := p.proxy.failures.Load(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))); found {
		return failure.(error).Error()
	}
	return code
}
