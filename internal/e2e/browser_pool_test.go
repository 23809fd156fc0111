//go:build unix

package e2e

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"agent/internal/e2e/need"
)

// browsers holds the Chromium processes that the tests have started. Starting one costs
// more than most tests do, so they are reused. Each serves one test at a time, so that
// no test takes the focus from another.
var browsers struct {
	sync.Mutex
	idle  []context.Context
	stops []context.CancelFunc
}

// borrowBrowser returns a browser that is t's alone until t ends.
func borrowBrowser(t testing.TB) context.Context {
	t.Helper()
	browser := takeIdleBrowser()
	if browser == nil {
		browser = startBrowser(t)
	}
	t.Cleanup(func() {
		browsers.Lock()
		defer browsers.Unlock()
		if !t.Failed() { // a failed test may have left it hanging
			browsers.idle = append(browsers.idle, browser)
		}
	})
	return browser
}

func takeIdleBrowser() (browser context.Context) {
	browsers.Lock()
	defer browsers.Unlock()
	if len(browsers.idle) > 0 {
		browser, browsers.idle = browsers.idle[0], browsers.idle[1:]
	}
	return browser
}

func startBrowser(t testing.TB) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(need.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.WindowSize(1100, 900),
		chromedp.Flag("allow-pre-commit-input", true), // Without it, keys and clicks are dropped until a page's first frame.
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP "+plainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	browser, stop := chromedp.NewContext(allocator)
	browsers.Lock()
	browsers.stops = append(browsers.stops, stop, stopAllocator)
	browsers.Unlock()
	check(t, chromedp.Do(browser, chromedp.Navigate("about:blank")))
	return browser
}

func stopBrowsers() {
	for _, stop := range browsers.stops {
		stop()
	}
}
