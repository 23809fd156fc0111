//go:build unix

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// plainHost is a name for 127.0.0.1 that a browser does not treat as secure.
const plainHost = "dev.example"

// recordFaults runs in each document before the page's own scripts.
const recordFaults = `window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(event.reason.stack));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective + " " + event.blockedURI));`

// page is a tab of a real Chromium.
type page struct {
	t   testing.TB
	ctx context.Context
}

// openPage opens url in a browser that has no cookies, storage or other tabs.
func openPage(t testing.TB, url string) *page {
	t.Helper()
	return (&page{t, borrowBrowser(t)}).openTab(url, chromedp.WithNewBrowserContext())
}

// NewTab opens another tab in the same browser, and so hides this one. An uncaught
// error or a breach of the CSP in its last document fails the test.
func (p *page) NewTab(url string) *page {
	p.t.Helper()
	return p.openTab(url, chromedp.WithNewWindow(false))
}

func (p *page) openTab(url string, where chromedp.ContextOption) *page {
	p.t.Helper()
	ctx, closeTab := chromedp.NewContext(p.ctx, where)
	p.t.Cleanup(closeTab)
	tab := &page{p.t, ctx}
	tab.command("Page.addScriptToEvaluateOnNewDocument", args{"source": recordFaults})
	check(p.t, chromedp.Do(ctx, chromedp.Navigate(url)))
	p.t.Cleanup(func() {
		if faults := tab.Value(`(window.faults ?? []).join("\n")`); faults != "" {
			p.t.Errorf("the page has faults:\n%s", faults)
		}
	})
	return tab
}

// command sends a command of the DevTools protocol.
func (p *page) command(method string, params args) *page {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		return target.Call(ctx, method, params, nil)
	})))
	return p
}

// Front makes this the visible tab.
func (p *page) Front() *page {
	p.t.Helper()
	return p.command("Page.bringToFront", args{}).Has("document.hidden", "false")
}

// Screen sets the window's width and the preferred colours, "light" or "dark".
func (p *page) Screen(width int, scheme string) *page {
	p.t.Helper()
	p.command("Emulation.setDeviceMetricsOverride", args{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
	return p.command("Emulation.setEmulatedMedia", args{"features": []args{{"name": "prefers-color-scheme", "value": scheme}}})
}

func (p *page) Reload() *page {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, chromedp.Reload()))
	return p
}

// Value is a JavaScript expression's value, or what it resolves to, as a string.
func (p *page) Value(expression string) string {
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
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

// SeesIdle waits for texts of the last turn, and then for that turn to complete. The word "Done" is no sign of that:
// cards and other sessions' rows have it too, and a page that connects after the turn says "Idle".
func (p *page) SeesIdle(texts ...string) *page {
	p.t.Helper()
	return p.Sees(texts...).Counts("#status:is([data-state=done], [data-state=idle])", 1)
}

// DecodesImages waits until the delivered images are exactly those of these widths, in order.
func (p *page) DecodesImages(widths string) *page {
	p.t.Helper()
	return p.Has(`[...document.querySelectorAll("figure img")].map((image) => image.naturalWidth).join(" ")`, widths)
}

// Lacks waits until the page does not show the text.
func (p *page) Lacks(text string) *page {
	p.t.Helper()
	return p.Has(fmt.Sprintf("document.body.innerText.includes(%q)", text), "false")
}

// Counts waits until so many elements match the selector.
func (p *page) Counts(selector string, want int) *page {
	p.t.Helper()
	return p.Has(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprint(want))
}

// nameOf is what a control is called, much as a screen reader has it.
const nameOf = `((c) => (c.ariaLabel ?? (c.labels?.[0] ?? c).textContent).trim())`

// control finds the visible control whose name starts with label, in the modal dialog if there is one.
func control(label string) string {
	return fmt.Sprintf(`[...(document.querySelector(":modal") ?? document).querySelectorAll("button, input, select, textarea, summary, a[download]")]
		.find((c) => c.checkVisibility({visibilityProperty: true}) && %s(c).startsWith(%q))`, nameOf, label)
}

// Click waits for a control, and clicks it.
func (p *page) Click(label string) *page {
	p.t.Helper()
	return p.Has(`((c) => (c.focus(), c.click(), true))(`+control(label)+`)`, "true")
}

// Focused waits until the focus is on the control whose name starts with label.
func (p *page) Focused(label string) *page {
	p.t.Helper()
	return p.Has(fmt.Sprintf("%s(document.activeElement).slice(0, %q.length)", nameOf, label), label)
}

// Type presses keys, which go wherever the focus is. Package kb has the special ones.
func (p *page) Type(keys string) *page {
	p.t.Helper()
	for _, key := range keys {
		p.press(key, 0)
	}
	return p
}

// PressShift presses a key with Shift held.
func (p *page) PressShift(key string) *page {
	p.t.Helper()
	return p.press([]rune(key)[0], kb.ModifierShift)
}

// press sends a key's text with its keydown, as a keyboard does. chromedp.KeyEvent
// sends it apart, where the page cannot prevent it.
func (p *page) press(r rune, modifiers kb.Modifier) *page {
	p.t.Helper()
	key := kb.Keys[r]
	event := args{"type": "keyDown", "key": key.Key, "code": key.Code, "text": key.Text, "windowsVirtualKeyCode": key.Windows, "modifiers": modifiers}
	p.command("Input.dispatchKeyEvent", event)
	event["type"] = "keyUp"
	return p.command("Input.dispatchKeyEvent", event)
}

// Submit writes a message in the composer, and waits until it has been taken.
func (p *page) Submit(text string) *page {
	p.t.Helper()
	return p.Composer().Type(text+kb.Enter).HasDraft("").Counts("#composer[aria-busy]", 0)
}

// Composer puts the focus in the composer, once the page has connected. It also waits for a closed dialog to leave
// the page, which takes a frame. Until then the composer may have no caret, and may ignore a pasted file.
func (p *page) Composer() *page {
	p.t.Helper()
	return p.Counts("#status[data-state=connecting], body > dialog", 0).Has(`((box) => (box.focus(), box === document.activeElement))(document.querySelector("#text"))`, "true")
}

func (p *page) HasDraft(text string) *page {
	p.t.Helper()
	return p.Has(`document.querySelector("#text").value`, text)
}

// transfer is a DataTransfer that holds one file.
func transfer(name string, data []byte) string {
	return fmt.Sprintf(`((t) => (t.items.add(new File([Uint8Array.from(atob(%q), (c) => c.charCodeAt(0))], %q)), t))(new DataTransfer())`,
		base64.StdEncoding.EncodeToString(data), name)
}

// Paste pastes a file into the composer.
func (p *page) Paste(name string, data []byte) *page {
	p.t.Helper()
	return p.Composer().dispatch(`new ClipboardEvent("paste", {bubbles: true, cancelable: true, clipboardData: ` + transfer(name, data) + `})`)
}

// Drop drops a file on the page.
func (p *page) Drop(name string, data []byte) *page {
	p.t.Helper()
	return p.dispatch(`new DragEvent("drop", {bubbles: true, cancelable: true, dataTransfer: ` + transfer(name, data) + `})`)
}

func (p *page) dispatch(event string) *page {
	p.t.Helper()
	equal(p.t, "whether the browser's own action goes ahead", p.Value("document.activeElement.dispatchEvent("+event+")"), "false")
	return p
}

// Pick chooses files in the picker.
func (p *page) Pick(paths ...string) *page {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, chromedp.SetUploadFiles(chromedp.CSS("#picker"), paths)))
	return p
}

// Previews waits until the draft's images are exactly those of these widths.
func (p *page) Previews(widths string) *page {
	p.t.Helper()
	return p.Has(`[...document.querySelectorAll("#attachments img")].map((image) => image.naturalWidth).join(" ")`, widths)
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
