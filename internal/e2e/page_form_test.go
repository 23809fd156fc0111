//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

func TestAFormSendsWhatWasTypedOrSaysPlainlyWhyNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "form", "question": "Order", "timeout_seconds": 3 * 86400, "schema": json.RawMessage(`{
		"required": ["extras"], "properties": {
		"price": {"type": "number", "multipleOf": 0.01},
		"account": {"type": "integer"},
		"parent": {"type": "integer", "default": 9007199254740993},
		"code": {"type": "string", "pattern": "^[A-Z]{2}$"},
		"address": {"type": "string", "default": "1 High St\nLeeds"},
		"gift": {"type": "boolean"},
		"extras": {"type": "array", "items": {"enum": ["card", "bag"]}}}}`)}).Says("Ordered."))
	tab := w.OpenCompanion().Submit("order").Has(`/\d{4}/.test(document.querySelector(".asking .heading").textContent)`, "true")

	tab.Click("price").Type("1,5" + kb.Enter).Sees("price: must be a number with no comma")
	tab.Type(kb.Backspace+kb.Backspace+"9.995").Click("code").Type("A"+kb.Enter).Sees("price: must be a multiple of 0.01", "code: is not in the expected format").Lacks("[A-Z]")
	tab.Type("B").Click("price").Type(kb.End+kb.Backspace).Click("account").Type("1234567890123456789"+kb.Enter).Sees("Ordered.", "account: 1234567890123456789")
	equal(t, "what the model got", w.model.Requests()[1].Last().Text,
		`{"answer":{"price":19.99,"account":1234567890123456789,"parent":9007199254740993,"code":"AB","address":"1 High St\nLeeds","extras":[]}}`)
}

// Window sets the size of the window.
func (p *page) Window(width, height int) *page {
	p.t.Helper()
	return p.command("Emulation.setDeviceMetricsOverride", args{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// HasInView waits until nothing clips or covers the first element of each selector.
func (p *page) HasInView(selectors ...string) *page {
	p.t.Helper()
	for _, selector := range selectors {
		p.Has(fmt.Sprintf(`((e, r = e.getBoundingClientRect()) => [[r.left + 6, r.top + 6], [r.right - 6, r.bottom - 6]]
			.every(([x, y]) => e.contains(document.elementFromPoint(x, y))))(document.querySelector(%q))`, selector), "true")
	}
	return p
}

func TestWhatAButtonActsOnIsInViewWithIt(t *testing.T) {
	t.Parallel()
	var fields []string
	for i := range 8 {
		fields = append(fields, fmt.Sprintf(`"field%d": {"type": "string", "description": "One of eight"}`, i))
	}
	schema := json.RawMessage(`{"required": ["field7"], "properties": {` + strings.Join(fields, ",") + `}}`)
	w := newWorld(t, model.Calls("ask_user", args{"format": "form", "question": "Fill it in", "schema": schema}).
		Calls("write", args{"path": "long.txt", "content": strings.Repeat("a line\n", 80)}))
	tab := openPage(t, w.StartTUI("--companion", "--browser-approvals").Link()).Window(1366, 650).Sees("In a terminal").Submit("go")

	tab.Sees("Fill it in").Submit("queued").Counts("#queue li", 1).Click("Answer").Sees("field7 is required")
	tab.HasInView(".asking .problem", ".asking button", ".asking > .text", ".asking label:last-child input")
	tab.Click("field7").Type("x"+kb.Enter).Sees("Always").HasInView(".approving h2", ".approving pre span", ".approving .facts", ".approving .answers", "#queue li")

	tab.Window(360, 650).Paste("shot.png", picture(11)).Sees("Attach to terminal").HasInView("#to-terminal", "#stop", "#send", ".approving .facts", ".approving .answers")
	tab.Has(`((form) => form.scrollWidth <= form.clientWidth)(document.querySelector("#composer"))`, "true")
}
