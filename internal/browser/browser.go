// Package browser takes a screenshot of a page in the user's installed Chrome, Chromium or Edge.
//
// Each screenshot starts a headless browser with a new profile, and ends by killing the one and removing the other.
// The browser is driven through the DevTools protocol over a pair of pipes (devtools.go), so it opens no port.
//
// The page is not trusted, and the caller decides all that it reaches. Each request is put to Request.Intercept,
// which may refuse or answer it. Each connection goes through a SOCKS proxy in this process (proxy.go) to
// Request.Dial. The browser can resolve no name but the proxy's, so its own traffic, and whatever would go around the
// proxy, fails. No page is loaded from a file: URL, and so none can load one.
package browser

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"os/exec"
	"time"
)

// The limits of a screenshot.
const (
	// MaxWidth bounds the picture's width, in pixels.
	MaxWidth = 4000
	// MaxHeight bounds the picture's height, in pixels.
	MaxHeight = 8000

	defaultLoadTimeout = 15 * time.Second
	// totalTimeout ends a screenshot whose browser has stopped answering.
	totalTimeout = 2 * time.Minute
)

// Request describes one screenshot.
type Request struct {
	URL string
	// Width and Height are the viewport's. With FullPage the picture is as high as the page, up to MaxHeight.
	Width, Height int
	FullPage      bool
	// LoadTimeout is how long the page may load, once its server has answered, before it is shown as it is. Zero means 15 s.
	LoadTimeout time.Duration

	// Intercept is called for each HTTP request, one at a time. It returns the response, an error that says why the
	// request is refused, or neither to let it through. It must not wait.
	Intercept func(*url.URL) (*Response, error)
	// Dial opens each connection of the page, to a host:port. Its error is reported as the reason why a load failed.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Start starts the browser's command. kill must end every process that the command has started.
	Start func(*exec.Cmd) (kill func() bool, err error)
}

// Response is an answer to a request that takes the place of a server's.
type Response struct {
	Status int
	Header map[string]string
	Body   []byte
}

// Shot is what became of a page. Its texts come from the page, and are bounded but not otherwise cleaned.
type Shot struct {
	// Image is a PNG or, if that would be very large, a JPEG.
	Image         []byte
	Width, Height int
	// PageWidth and PageHeight are the size of the whole page.
	PageWidth, PageHeight int
	// URL is where the page has ended up, and Status is the HTTP status that it came with, or 0 if it is on its way.
	URL    string
	Status int
	Title  string
	// Problems are the console's errors, the failed loads and the dialogs, in order. Omitted counts those past the limit.
	Problems []Problem
	Omitted  int
	// Unfinished is set if the page was still loading when the time was up, and Stuck if its scripts had to be stopped.
	Unfinished, Stuck bool
}

// Problem is something that went wrong in a page, Count times.
type Problem struct {
	Text  string
	Count int
}

// Screenshot loads a page and takes its picture. With an error, the Shot still has the problems seen so far.
// When it returns, the browser has ended and its profile is gone.
func (b *Browser) Screenshot(ctx context.Context, request Request) (shot Shot, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, totalTimeout, errors.New("the browser did not finish in "+totalTimeout.String()))
	defer cancel()
	request.LoadTimeout = cmp.Or(request.LoadTimeout, defaultLoadTimeout)

	proxy, err := startProxy(ctx, request.Dial)
	if err != nil {
		return shot, err
	}
	defer proxy.close()
	process, err := b.launch(proxy.port(), request.Start)
	if err != nil {
		return shot, err
	}
	page := newPage(request, process.devtools, proxy)
	process.devtools.listen(page.handle)
	// Killing the browser also ends a write to its pipe, which no context can.
	defer context.AfterFunc(ctx, process.stop)()

	shot, err = page.shoot(ctx)
	process.stop()
	shot.Problems, shot.Omitted = page.problems.list, page.problems.omitted
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, errClosed):
		err = process.exitError()
	}
	return shot, err
}
