//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestAPlotIsMadeApprovedDeliveredAndDecoded(t *testing.T) {
	t.Parallel()
	const command = "cp drawn.png .agent/out/plot.png"
	w := newWorld(t, model.Calls("read", args{"path": "bench.csv"}).
		Calls("shell", args{"command": command}).
		Calls("channel_send", args{"channel": "builtin.web", "text": "The **timings**", "attachments": []string{".agent/out/plot.png"}}).
		Says("Sent."))
	w.Write("bench.csv", []byte("name,ms\nparse,12\n"))
	w.Write("drawn.png", picture(321))

	term := w.StartTUI()
	term.Submit("plot the timings in bench.csv and show me")
	term.Approval("$ " + command).Allow()
	term.Approval("Send to builtin.web", "plot.png", "image/png").Allow()
	term.Sees("plot.png", "Ctrl+O to view", "Sent.")
	term.Press("C-o").Sees("ssh -L")
	tab := openPage(t, term.Link()).DecodesImages("321").Sees("The timings", "plot.png", "image/png")
	if read := w.model.Requests()[1].Last().Text; !strings.Contains(read, "parse,12") {
		t.Errorf("the model read %q", read)
	}

	// The delivery outlives the process and the file.
	term.Quit()
	tab.Sees("Reconnecting")
	check(t, os.RemoveAll(filepath.Join(w.dir, ".agent")))
	term = w.StartTUI("-c").Sees("plot.png", "Ctrl+O to view", "Sent.")
	tab.NewTab(term.Press("C-o").Link()).DecodesImages("321")
}

func TestAFileSentToTheTerminalLeavesNoDeliveryAndNoText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("channel_send", args{"channel": "builtin.tui", "text": "A CAPTION", "attachments": []string{"plot.png"}}).
		Says("It was refused."))
	w.Write("plot.png", picture(10))

	term := w.StartTUI().Submit("show me").Sees("It was refused.", "builtin.web").Lacks("A CAPTION")
	term.Quit()
	journal := w.Journal(w.Sessions()[0])
	equal(t, "the number of deliveries", len(only[transcript.Delivery](journal)), 0)
	equal(t, "the number of approvals", len(only[transcript.Approval](journal)), 0)
}

func TestEscDeniesAndASessionGrantAsksNoMore(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("write", args{"path": "a.txt", "content": "refused\n"}).
		Calls("write", args{"path": "b.txt", "content": "granted\n"}).
		Calls("edit", args{"path": "b.txt", "old_string": "granted", "new_string": "edited"}).
		Says("Finished."))

	term := w.StartTUI("write some files")
	term.Approval("Create a.txt", "+refused").Deny()
	term.Approval("Create b.txt", "edit(**)").AllowForSession()
	term.Sees("Finished.")
	if _, err := os.Stat(filepath.Join(w.dir, "a.txt")); err == nil {
		t.Error("the denied file was written")
	}
	edited, _ := os.ReadFile(filepath.Join(w.dir, "b.txt"))
	equal(t, "b.txt", string(edited), "edited\n")
}

func TestEscInterruptsAndTheNextTurnWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Half a thought").Says("A whole one."))
	term := w.StartTUI().Submit("think").Sees("Half a thought")
	term.Press("Escape").Sees("Half a thought", "Interrupted")
	term.Submit("again").Sees("A whole one.")
}

func TestCtrlOLaunchesABrowserWithASingleUseCodeAndThenMovesThatTab(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	launches := filepath.Join(w.dir, "launches")
	w.Write("browser", []byte("#!/bin/sh\necho \"$1\" >> launches\n"))
	check(t, os.Chmod(filepath.Join(w.dir, "browser"), 0o755))
	w.env = append(w.env, "BROWSER="+filepath.Join(w.dir, "browser"))
	w.Write("one.png", picture(11))
	w.Write("two.png", picture(22))
	const current = `document.querySelector("[aria-current] .name").textContent`

	term := w.StartTUI()
	w.Run("send", "--deliver", "--attach", "one.png")
	term.Sees("one.png").Press("C-o").Sees("Opened in your browser")
	waitForText(t, func() string { line, _ := os.ReadFile(launches); return string(line) }, "\n")
	launched := contentOf(t, launches)
	url := strings.TrimSpace(string(launched))
	if strings.Contains(url, newAPI(t, term.Link()).token) {
		t.Errorf("the browser's arguments hold the token: %s", url)
	}
	tab := openPage(t, url).DecodesImages("11").Has(current, "one.png").Has("location.hash", "")

	w.Run("send", "--deliver", "--attach", "two.png")
	tab.DecodesImages("11 22")
	term.Sees("two.png").Press("C-o").Sees("Shown in your open tab")
	tab.Has(current, "two.png").Reload().DecodesImages("11 22")
	launchedSince, _ := os.ReadFile(launches)
	equal(t, "what was launched", string(launchedSince), string(launched))
	tab.NewTab(url).Sees("This link has expired")
}

func TestWithNoModelTheDemoIsOfferedAndDeliversAChartAndASound(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.env = append(w.env, "AGENT_MODEL=")

	term := w.InTerminal().Sees("No model is set", "no key and no network").Submit("demo")
	term.Approval("$ sh plot.sh", "DEMO · scripted model").AllowForSession()
	term.Approval("timings.png", "timings.wav", "savings.svg").AllowForSession()
	term.Approval("plot.sh", "* runs").Allow()
	term.Sees("in your browser.").Press("C-o")
	tab := openPage(t, term.Link()).Sees("Version 2 of 2", "-36000")
	tab.Click("Gallery").ShowsTheDemosMedia().Click("Changes").Sees("plot.sh", "saved=$(((before - after) * runs))")
	if left, _ := os.ReadDir(w.dir); len(left) > 0 || len(w.Sessions()) > 0 {
		t.Errorf("the demo left %v and the sessions %v in the user's workspace", left, w.Sessions())
	}
}

// ShowsTheDemosMedia waits until the open gallery has decoded the demo's three charts and its sound.
func (p *page) ShowsTheDemosMedia() *page {
	p.t.Helper()
	p.Has(`[...document.querySelectorAll("#gallery img")].map((image) => image.naturalWidth).join(" ")`, "1000 1000 1200")
	return p.Has(`document.querySelector("#gallery audio").duration > 1`, "true")
}

func TestSendAsksOnATerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "echo first"}).Calls("shell", args{"command": "echo second"}).Says("Both asked."))
	term := w.InTerminal("send", "run them")
	term.Sees("│ echo first", "Allow?").Submit("y")
	term.Sees("│ echo second").Press("Enter").Sees("Both asked.", "[exit 0]")
	requests := w.model.Requests()
	equal(t, "the first result", strings.TrimSpace(requests[1].Last().Text), "first")
	equal(t, "the second result", requests[2].Last().Text, "denied by the user")
}
