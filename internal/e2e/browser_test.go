//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"agent/internal/e2e/need"
)

// page is a tab of a real Chromium.
type page struct {
	t   testing.TB
	ctx context.Context
}

func openPage(t testing.TB, url string) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(need.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.WindowSize(1100, 900),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return (&page{t, allocator}).NewTab(url)
}

// NewTab opens another tab in the same browser.
func (p *page) NewTab(url string) *page {
	p.t.Helper()
	ctx, closeTab := chromedp.NewContext(p.ctx)
	p.t.Cleanup(closeTab)
	check(p.t, chromedp.Do(ctx, chromedp.Navigate(url)))
	return &page{p.t, ctx}
}

func (p *page) Reload() *page {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, chromedp.Reload()))
	return p
}

// Value is a JavaScript expression's value, as a string.
func (p *page) Value(expression string) string {
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		return err.Error()
	}
	return value
}

// Has waits until the expression has the value.
func (p *page) Has(expression, want string) *page {
	p.t.Helper()
	eventually(p.t, func() string {
		if got := p.Value(expression); got != want {
			return fmt.Sprintf("%s is %q, not %q, on a page that says:\n%s", expression, got, want, p.Value("document.body.innerText"))
		}
		return ""
	})
	return p
}

func (p *page) Sees(texts ...string) *page {
	p.t.Helper()
	waitForText(p.t, func() string { return p.Value("document.body.innerText") }, texts...)
	return p
}

// DecodesImages waits until the delivered images are exactly those of these widths, in order.
func (p *page) DecodesImages(widths string) *page {
	p.t.Helper()
	return p.Has(`[...document.querySelectorAll("figure img")].map((image) => image.naturalWidth).join(" ")`, widths)
}

func (p *page) Click(label string) *page {
	p.t.Helper()
	button := fmt.Sprintf(`[...document.querySelectorAll("button")].find((b) => b.textContent.startsWith(%q))`, label)
	return p.Has(`(`+button+`.click(), true)`, "true")
}

// api is a client of the companion that a link leads to.
type api struct {
	t           testing.TB
	base, token string
}

func newAPI(t testing.TB, link string) api {
	base, token, _ := strings.Cut(link, "/#token=")
	return api{t, base, token}
}

// Do returns a request's status and body. headers are names and values in turn.
func (a api) Do(method, path, body string, headers ...string) (int, string) {
	a.t.Helper()
	response := a.Open(method, path, body, headers...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(a.t, err)
	return response.StatusCode, string(data)
}

// Open starts a request. The caller closes the response's body.
func (a api) Open(method, path, body string, headers ...string) *http.Response {
	a.t.Helper()
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.base+path, strings.NewReader(body))
	check(a.t, err)
	req.Header.Set("Authorization", "Bearer "+a.token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	response, err := http.DefaultClient.Do(req)
	check(a.t, err)
	return response
}

// Status is Do's status alone.
func (a api) Status(method, path, body string, headers ...string) int {
	a.t.Helper()
	status, _ := a.Do(method, path, body, headers...)
	return status
}
