package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	// answerTimeout leaves a development server the time to compile the page.
	answerTimeout = 30 * time.Second
	// After its load event, a page has settleTimeout in which to go without requests for quietTime.
	quietTime, settleTimeout = 400 * time.Millisecond, 5 * time.Second
	// stuckTimeout is how long a script may keep the page from answering.
	stuckTimeout   = 8 * time.Second
	captureTimeout = 30 * time.Second
	pollInterval   = 20 * time.Millisecond

	// A picture is a JPEG if it has more than maxPNGPixels, or if its PNG has more than maxPNGBytes.
	maxPNGPixels, maxPNGBytes = 16_000_000, 8 << 20
)

var (
	errCrashed = errors.New("the page crashed, perhaps because it ran out of memory")
	errStuck   = errors.New("the page does not respond: a script may be in an endless loop, or the page is too large to draw")
)

// page is the tab of one screenshot.
type page struct {
	request  Request
	devtools *devtools
	proxy    *proxy
	// crashed is done once the page's process has died.
	crashed     context.Context
	markCrashed context.CancelFunc

	// mu guards the fields below, which events change. Only shoot's goroutine sets session and frame.
	mu             sync.Mutex
	session, frame string
	// document is the main frame's latest request, and failure says why that has failed.
	document, failure string
	url               string
	status            int
	loaded            bool
	// pending has the URL of each request that is under way, by its ID. lastActive is when that last changed.
	pending    map[string]string
	lastActive time.Time
	// refusals has the reason for each URL that Request.Intercept has refused.
	refusals map[string]string
	problems problems
}

func newPage(request Request, d *devtools, proxy *proxy) *page {
	p := &page{request: request, devtools: d, proxy: proxy, pending: map[string]string{}, refusals: map[string]string{}}
	p.crashed, p.markCrashed = context.WithCancel(context.Background())
	return p
}

func (p *page) call(ctx context.Context, method string, params object, result any) error {
	return p.devtools.call(ctx, p.session, method, params, result)
}

func (p *page) shoot(ctx context.Context) (shot Shot, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.crashed, func() { cancel(errCrashed) })()
	if err := p.open(ctx); err != nil {
		return shot, err
	}
	shot.Unfinished, err = p.load(ctx)
	if err != nil {
		return shot, err
	}
	shot.Stuck = p.stopIfStuck(ctx)
	if shot.Unfinished {
		p.stopLoading()
	}
	err = p.capture(ctx, &shot)

	p.mu.Lock()
	defer p.mu.Unlock()
	shot.URL, shot.Status = clip(p.url), p.status
	if p.failure != "" { // The picture would be of the browser's error page.
		return shot, errors.New("the page went on to " + p.failure)
	}
	return shot, err
}

// open makes an empty tab whose every connection goes through the proxy.
func (p *page) open(ctx context.Context) error {
	var made struct{ BrowserContextID, TargetID, SessionID string }
	browser := func(method string, params object) error { return p.devtools.call(ctx, "", method, params, &made) }
	if err := browser("Target.createBrowserContext", object{"proxyServer": fmt.Sprintf("socks5://%s:%d", proxyHost, p.proxy.port()), "proxyBypassList": noBypass}); err != nil {
		return err
	}
	if err := cmp.Or(
		browser("Browser.setDownloadBehavior", object{"behavior": "deny", "browserContextId": made.BrowserContextID}),
		browser("Fetch.enable", nil), // In the browser's session it covers every frame and worker.
		browser("Target.createTarget", object{"url": "about:blank", "browserContextId": made.BrowserContextID}),
	); err != nil {
		return err
	}
	if err := browser("Target.attachToTarget", object{"targetId": made.TargetID, "flatten": true}); err != nil {
		return err
	}
	p.mu.Lock()
	p.session, p.frame = made.SessionID, made.TargetID
	p.mu.Unlock()
	return cmp.Or(
		p.call(ctx, "Inspector.enable", nil, nil),
		p.call(ctx, "Page.enable", nil, nil),
		p.call(ctx, "Runtime.enable", nil, nil),
		p.call(ctx, "Log.enable", nil, nil),
		p.call(ctx, "Network.enable", object{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}, nil),
		p.call(ctx, "Emulation.setDeviceMetricsOverride", object{"width": p.request.Width, "height": p.request.Height, "deviceScaleFactor": 1, "mobile": false}, nil),
	)
}

// load goes to the URL, and waits until the page has loaded and settled, or the time is up.
func (p *page) load(ctx context.Context) (unfinished bool, err error) {
	navigating, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("the server did not answer in %s", answerTimeout))
	defer cancel()
	var navigation struct {
		ErrorText  string
		IsDownload bool
	}
	if err := p.call(navigating, "Page.navigate", object{"url": p.request.URL}, &navigation); err != nil {
		return false, err
	}
	switch {
	case navigation.IsDownload:
		return false, errors.New("it is a download, not a page")
	case navigation.ErrorText != "":
		return false, p.navigationError(navigation.ErrorText)
	}

	loading, cancel := context.WithTimeout(ctx, p.request.LoadTimeout)
	defer cancel()
	if p.waitFor(loading, func() bool { return p.loaded }) {
		settling, cancel := context.WithTimeout(ctx, settleTimeout)
		defer cancel()
		p.waitFor(settling, func() bool { return p.loaded && len(p.pending) == 0 && time.Since(p.lastActive) >= quietTime })
	}
	return !p.waitFor(loading, func() bool { return p.loaded }), context.Cause(ctx)
}

// navigationError explains the error code with which the first load has failed.
func (p *page) navigationError(code string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if code == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" && p.status != 0 {
		return fmt.Errorf("the server answered HTTP %d, with no page", p.status)
	}
	if code == "net::ERR_INVALID_AUTH_CREDENTIALS" {
		return errors.New("the server answered HTTP 401 and asks for a password, which a screenshot cannot give")
	}
	address := cmp.Or(p.url, p.request.URL)
	return fmt.Errorf("cannot load %s: %s", clip(address), p.reasonFor(address, code))
}

// waitFor reports whether condition, which is called with p.mu held, has come true before ctx or the browser ended.
func (p *page) waitFor(ctx context.Context, condition func() bool) bool {
	for {
		p.mu.Lock()
		met := condition()
		p.mu.Unlock()
		if met {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-p.devtools.closed:
			return false
		case <-time.After(pollInterval):
		}
	}
}

// stopIfStuck ends the page's scripts if one of them keeps the page from answering, and reports whether it did.
func (p *page) stopIfStuck(ctx context.Context) bool {
	ctx, cancel := context.WithTimeoutCause(ctx, stuckTimeout, errStuck)
	defer cancel()
	if !errors.Is(p.call(ctx, "Page.getLayoutMetrics", nil, nil), errStuck) {
		return false
	}
	// These two commands interrupt a running script, while others wait for its end.
	p.devtools.send(p.session, "Emulation.setScriptExecutionDisabled", object{"value": true})
	p.devtools.send(p.session, "Runtime.terminateExecution", nil)
	return true
}

// stopLoading gives up the requests that are under way, since a missing script or style sheet keeps a page from being drawn.
func (p *page) stopLoading() {
	p.mu.Lock()
	for _, address := range p.pending {
		p.problems.add("Still loading: " + address)
	}
	p.mu.Unlock()
	p.devtools.send(p.session, "Page.stopLoading", nil)
}

// capture fills in the picture, its size and the title. It tries again if the page navigates meanwhile.
func (p *page) capture(ctx context.Context, shot *Shot) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, captureTimeout, errStuck)
	defer cancel()
	for range 3 {
		err = p.captureOnce(ctx, shot)
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

func (p *page) captureOnce(ctx context.Context, shot *Shot) error {
	var layout struct {
		CSSContentSize struct{ Width, Height float64 }
	}
	var history struct {
		CurrentIndex int
		Entries      []struct{ Title string }
	}
	if err := cmp.Or(p.call(ctx, "Page.getLayoutMetrics", nil, &layout), p.call(ctx, "Page.getNavigationHistory", nil, &history)); err != nil {
		return err
	}
	if at := history.CurrentIndex; at >= 0 && at < len(history.Entries) {
		shot.Title = clip(history.Entries[at].Title)
	}
	shot.PageWidth, shot.PageHeight = int(math.Ceil(layout.CSSContentSize.Width)), int(math.Ceil(layout.CSSContentSize.Height))
	shot.Width, shot.Height = p.request.Width, p.request.Height

	params := object{"format": "png"}
	if p.request.FullPage && shot.PageHeight > shot.Height {
		shot.Height = min(shot.PageHeight, MaxHeight)
		params["captureBeyondViewport"], params["clip"] = true, object{"x": 0, "y": 0, "width": shot.Width, "height": shot.Height, "scale": 1}
	}
	var picture struct{ Data []byte }
	if shot.Width*shot.Height <= maxPNGPixels {
		if err := p.call(ctx, "Page.captureScreenshot", params, &picture); err != nil {
			return err
		}
	}
	if len(picture.Data) == 0 || len(picture.Data) > maxPNGBytes {
		params["format"], params["quality"] = "jpeg", 70
		if err := p.call(ctx, "Page.captureScreenshot", params, &picture); err != nil {
			return err
		}
	}
	shot.Image = picture.Data
	return nil
}
