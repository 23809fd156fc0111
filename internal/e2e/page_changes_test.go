//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const cartSource = `package cart

import "errors"

// ErrEmpty is returned for a cart with no items.
var ErrEmpty = errors.New("the cart is empty")

// Total adds up the prices, in cents.
func Total(prices []int) (int, error) {
	if len(prices) == 0 {
		return 0, ErrEmpty
	}
	sum := 0
	for _, price := range prices {
		sum += price
	}
	return sum, nil
}
`

// sectionOf is the selector of a file's section in the Changes view.
func sectionOf(path string) string { return fmt.Sprintf(".file[data-path=%q]", path) }

// FileSays waits until a file's section has the texts.
func (p *page) FileSays(path string, texts ...string) *page {
	p.t.Helper()
	waitForText(p.t, func() string { return p.Value(fmt.Sprintf("document.querySelector(%q).innerText", sectionOf(path))) }, texts...)
	return p
}

// mouseOnLine sends an event of the left button at the number of a line in the first diff that has it.
func (p *page) mouseOnLine(event, side string, line int) *page {
	p.t.Helper()
	selector := fmt.Sprintf(`button.line[name=%s][value="%d"]`, side, line)
	p.Has(fmt.Sprintf(`(document.querySelector(%q).scrollIntoView({block: "nearest"}), true)`, selector), "true")
	box := decode[struct{ X, Y float64 }](p.t, p.Value(fmt.Sprintf("JSON.stringify(document.querySelector(%q).getBoundingClientRect())", selector)))
	return p.command("Input.dispatchMouseEvent", args{"type": event, "x": box.X + 9, "y": box.Y + 9, "button": "left", "clickCount": 1})
}

func TestTheChangesViewSaysWhatEachFileIs(t *testing.T) {
	t.Parallel()
	const script = `sed 's/sum += price/sum += max(price, 0)/' cart.go > t; mv t cart.go; rm gone.txt; chmod +x run.sh; : > empty
printf 'caf\351\r\nth\351\r\n' > latin.txt; printf 'a\n' > dos.txt; printf '\0\1\2' > blob.bin; cp wide.png logo.png; cp wide.svg chart.svg
sed 's/needle/thread/' app.min.js > t; mv t app.min.js; seq 1500 > long.txt; echo more >> build.log`
	w := newWorld(t, runsCommand(script).
		Calls("write", args{"path": ".env", "content": "PASSWORD=hunter2\n"}).Says("Done."))
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="40"><script>alert(1)</script><circle cx="20" cy="20" r="15"/></svg>`
	for name, content := range map[string]string{
		"cart.go": cartSource, "gone.txt": "<b>old</b>\n", "run.sh": "true\n", "dos.txt": "a\r\n", ".gitignore": ".env\n*.log\n", "build.log": "built\n",
		"logo.png": string(picture(60)), "wide.png": string(picture(90)), "chart.svg": fmt.Sprintf(svg, 50), "wide.svg": fmt.Sprintf(svg, 70),
		"app.min.js": strings.Repeat("a=1;", 50_000) + "needle;" + strings.Repeat("b=2;", 50_000),
	} {
		w.Write(name, []byte(content))
	}
	id := w.Run("send", "--yes", "--json", "change them").Result().SessionID
	link := w.Start("companion", "--no-open").Line()
	tab := openPage(t, link).Screen(1100, "light").Click("Review changes").Sees("12 files changed", "build.log (ignored)")
	tab.FileSays("cart.go", "+1", "−1", "Show 11 unchanged lines").Has(`document.querySelector('`+sectionOf("cart.go")+` .hl-keyword').textContent`, "for")
	tab.FileSays("gone.txt", "deleted", "<b>old</b>").FileSays("run.sh", "made executable", "No line has changed").FileSays("empty", "new", "The file is empty")
	tab.FileSays("latin.txt", "Windows-1252", "CRLF", "café").FileSays("dos.txt", "CRLF to LF").FileSays("blob.bin", "binary", "3 B")
	tab.FileSays("app.min.js", "minified", "needle", "thread").FileSays(".env", "it is secret")
	tab.FileSays("logo.png", "Before", "60 ×", "After", "90 ×").Counts(sectionOf("chart.svg")+" img", 2)
	tab.Click("Zoom logo.png (before)").Counts("dialog.zoom", 1).Type(kb.Escape).Counts("dialog", 0)
	tab.FileSays("long.txt", "Rows left: 500").Click("The diff is cut off").FileSays("long.txt", "1499")
	tab.Click("Show 11 unchanged").FileSays("cart.go", "package cart").Focused("Comment on line 1")
	tab.Counts(`#changes .stop[tabindex="0"]`, 2)

	tab.Type("p").Focused("cart.go").Click("Filter files").Type("c").Counts("#changes .file:not([hidden])", 2)
	tab.Click("Side by side").Counts(sectionOf("cart.go")+" .split", 1)
	tab.WithAxe()
	tab.Click("Close the changes").Focused("Review changes").Click("Changes").Counts(sectionOf("cart.go")+" .split", 1)
	tab.Click("Filter files").Type("c").IsAccessible("the changes")

	status, body := newAPI(t, link).Do("POST", "/api/sessions/"+id+"/changes/diff", `{"path": ".env"}`)
	if status != http.StatusOK || strings.Contains(body+w.diffOf(id), "hunter2") {
		t.Errorf("the status is %d, or an ignored secret file shows in the diff or the patch: %s", status, body)
	}
	equal(t, "the status for a file that did not change", newAPI(t, link).Status("POST", "/api/sessions/"+id+"/changes/diff", `{"path": "wide.png"}`), http.StatusNotFound)
}

func TestCommentsOutlastTheServerAndAreSentAsOneMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("edit", args{"path": "cart.go", "old_string": "sum += price", "new_string": "sum += max(price, 0)"}).Says("Edited.").
		Calls("edit", args{"path": "cart.go", "old_string": "max(price, 0)", "new_string": "abs(price)"}).Says("Edited again.").Says("Noted."))
	w.Write("cart.go", []byte(cartSource))
	id := w.Run("send", "--yes", "--json", "clamp the prices").Result().SessionID
	server := w.Start("companion", "--no-open")
	tab := openPage(t, server.Line()).Screen(1100, "light").Composer().Type("a draft").Click("Changes")

	tab.Click("Comment on line 15").Focused("Comment").Type("Why clamp?" + kb.Enter).Sees("1 unsent comment").Focused("Comment on line 15")
	tab.Type(kb.ArrowUp).Focused("Comment on old line 15").PressShift(kb.ArrowUp).Type(kb.Enter).Sees("On old lines 14–15").Type("This was fine" + kb.Enter)
	tab.mouseOnLine("mousePressed", "new", 16).mouseOnLine("mouseMoved", "new", 17).mouseOnLine("mouseReleased", "new", 17)
	tab.Sees("On lines 16–17").Type("Half").Click("Include the line below").Sees("On lines 16–18")
	tab.Reload().Click("Changes").Sees("Why clamp?", "This was fine", "On lines 16–18").Has(`document.querySelector(".comment textarea").value`, "Half")
	tab.WithAxe().IsAccessible("comments")
	tab.Click("Add comment").Sees("3 unsent comments").Click("Remove the comment on lines 16").Sees("2 unsent comments")
	tab.Click("Edit the comment on old lines").Type(" before"+kb.Enter).Sees("This was fine before", "2 unsent comments")
	w.SavesDraft("This was fine before", "a draft")

	w.Run("send", "--yes", "--session", id, "use abs")
	tab.FileSays("cart.go", "abs(price)", "These lines have changed since", "sum += max(price, 0)").Counts("#changes option", 3)
	server.Kill()

	// From here on a terminal owns the session, and another process serves the page.
	link := w.Start("companion", "--no-open").Line()
	term := w.StartTUI("-c").Sees("Edited again.")
	tab = tab.NewTab(link).Click("Changes").FileSays("cart.go", "abs(price)", "Why clamp?", "This was fine before")
	tab.Click("2 unsent comments").Click("Show the comment on cart.go, line 15").Focused("Edit the comment on line 15")
	const loseAnswer = `((real) => (window.fetch = async (path, init) => {
		const response = await real(path, init);
		if (String(init.body).includes('"send":["')) throw new TypeError("lost");
		return response;
	}, true))(fetch)`
	tab.Has(loseAnswer, "true").Click("Send comments").Sees("Noted.").HasDraft("a draft")
	term.Sees("Noted.")
	requests := w.model.Requests()
	waitForText(t, func() string { return requests[len(requests)-1].Last().Text },
		"cart.go:14-15 (old side, before the change)\n> \tfor _, price := range prices {\n> \t\tsum += price\nThis was fine before\n\n"+
			"cart.go:15\n> \t\tsum += max(price, 0)\nWhy clamp?")
	tab.Click("Changes").FileSays("cart.go", "abs(price)").Counts(".comment", 0)
	equal(t, "the messages", len(only[transcript.User](w.Journal(id))), 3)

	tab.Click("Close the changes").Click("Review changes").FileSays("cart.go", "max(price, 0)").Counts("#changes .file", 1)
}

func TestCommentsQueueAndARepeatedRequestSendsThemOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Then(model.Step{Text: "Done.", Wait: make(chan struct{})}))
	client := newAPI(t, w.Start("companion", "--no-open").Line())
	_, created := client.Do("POST", "/api/sessions", "")
	id := decode[struct{ Data struct{ ID string } }](t, created).Data.ID
	path := "/api/sessions/" + id
	client.Do("POST", path+"/messages", `{"text": "take your time"}`)

	const send = `{"add": [{"id": "one", "path": "a.go", "side": "new", "first": 1, "last": 1, "code": "x", "text": "Rename this"}], "send": ["one"]}`
	equal(t, "the status for a comment with no side", client.Status("POST", path+"/comments", strings.Replace(send, "new", "", 1)), http.StatusBadRequest)
	for range 2 {
		status, body := client.Do("POST", path+"/comments", send)
		if status != http.StatusOK || strings.Contains(body, "Rename this") {
			t.Fatalf("the status is %d, and the unsent comments are %s", status, body)
		}
	}
	equal(t, "the queued messages", len(only[transcript.Queued](w.Journal(id))), 1)
}

// BenchmarkOpenChanges times the first click on Changes in a fresh tab, until 500 files are listed and the diffs in view are painted.
func BenchmarkOpenChanges(b *testing.B) {
	const open = `new Promise((resolve) => {
		const start = performance.now();
		document.querySelector("#toggle-changes").click();
		const isReady = () => document.querySelectorAll("#changes li").length === 500 &&
			document.querySelector("#changes .unloaded").getBoundingClientRect().top > innerHeight;
		const poll = () => (isReady() ? setTimeout(() => resolve(performance.now() - start)) : requestAnimationFrame(poll));
		poll();
	})`
	w := newWorld(b, runsCommand(`for f in pkg*/*.go; do sed 's/sum/total/' $f > t; mv t $f; done`).Says("Done."))
	for i := range 500 {
		w.Write(fmt.Sprintf("pkg%d/cart%d.go", i/20, i), []byte(fmt.Sprintln("// Cart", i)+strings.Repeat(cartSource, 10)))
	}
	w.Run("send", "--yes", "rename the variable")
	var total, slowest float64
	for b.Loop() {
		server := w.Start("companion", "--no-open")
		tab := openPage(b, server.Line()).Screen(1400, "light").Sees("500 files changed")
		took := decode[float64](b, tab.Value(open))
		total, slowest = total+took, max(slowest, took)
		server.Kill()
	}
	b.ReportMetric(total*float64(time.Millisecond)/float64(b.N), "ns/op")
	b.ReportMetric(slowest, "slowest-ms")
}
