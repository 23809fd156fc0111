//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// WithBrowser lets the world take screenshots.
func (w *world) WithBrowser() *world {
	w.env = append(w.env, "AGENT_BROWSER="+need.Program(w.t, "chromium", "chromium-browser", "google-chrome"))
	return w
}

// withUnusableBrowser has the screenshot tool offered on any machine. A call that gets as far as the browser fails.
func (w *world) withUnusableBrowser() *world {
	w.env = append(w.env, "AGENT_BROWSER=/bin/false")
	return w
}

func screenshotCall(url string) modeltest.Call { return callOf("screenshot", args{"url": url}) }

// lastPicture returns the size of the last image that the model got, and the colour at its centre.
func (w *world) lastPicture() string {
	w.t.Helper()
	requests := w.model.Requests()
	images := requests[len(requests)-1].Last().Images
	equal(w.t, "the number of images", len(images), 1)
	decoded, _, err := image.Decode(bytes.NewReader(images[0]))
	check(w.t, err)
	size := decoded.Bounds().Size()
	red, green, blue, _ := decoded.At(size.X/2, size.Y/2).RGBA()
	return fmt.Sprintf("%dx%d #%02x%02x%02x", size.X, size.Y, red>>8, green>>8, blue>>8)
}

func TestTheModelSeesAWorkspacePageAndNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{}).WithBrowser()
	allowed, allow := serveFiles(t, map[string]string{"/lib.js": `console.error("the library ran")`})
	other, _ := serveFiles(t, map[string]string{"/lib.js": `console.error("a-secret-marker")`})
	outside := filepath.Join(t.TempDir(), "outside.js")
	check(t, os.WriteFile(outside, []byte(`console.error("a-secret-marker")`), 0o644))
	check(t, os.Symlink(outside, w.dir+"/link.js"))
	w.Write(".env", []byte(`console.error("a-secret-marker")`))
	w.Write("private/key.js", []byte(`console.error("a-secret-marker")`))
	w.Write("site/100%.css", []byte("html { background: #0080ff }"))
	page := `<title>Café</title><link rel=stylesheet href="100%.css"><iframe src="../.env" hidden></iframe><script type=module>missing()</script>`
	for _, script := range []string{"/.env", "../private/key.js", "/link.js", outside, "file://" + outside, allowed + "/lib.js", other + "/lib.js"} {
		page += `<script src="` + script + `"></script>`
	}
	w.Write("site/index.html", []byte(page))

	results := w.WillCall(callOf("screenshot", args{"url": "site/index.html", "width": 380, "height": 500})).
		Send(0, "--mode", "plan", "--allow", "screenshot(site/**)", allow, "--deny", "read(private/**)")
	endAs(t, results, transcript.CallOK)
	mentions(t, results[0].Text, `site/index.html at 380×500, titled "Café".`, "ReferenceError: missing is not defined", "the library ran",
		".env: reading it needs the user's approval", "private/key.js: denied by the user's rule read(private/**)", "link.js: it leads outside the workspace",
		"Not allowed to load local resource", "with the rule network(localhost:")
	omits(t, results[0].Text, "a-secret-marker", "workspace.localhost")
	equal(t, "the picture", w.lastPicture(), "380x500 #0080ff")
}

func TestAScreenshotOfAJobsServerNeedsNoApprovalInAuto(t *testing.T) {
	need.Program(t, "node")
	underEachMechanism(t, func(t *testing.T, w *world) {
		w.WithBrowser().Write("server.js", []byte(`const server = require("http").createServer((request, reply) => {
	reply.writeHead(500, {"Content-Type": "text/html"}).end('<body bgcolor="#00ff80"><iframe src="/.env" hidden></iframe>')
})
server.listen(0, "127.0.0.1", () => require("fs").writeFileSync("port", String(server.address().port)))`))
		w.model = modeltest.Serve(t, modeltest.Calls("shell", args{"command": "node server.js", "background": true}).
			And("shell", args{"command": "until [ -s port ]; do sleep 0.05; done; cat port"}).
			Answers(func(req modeltest.Request) modeltest.Step {
				if len(req.Last().Images) > 0 || bytes.Contains(req.Body, []byte("http://localhost:"+req.Last().Text)) {
					return modeltest.Step{Text: "Done."}
				}
				return modeltest.Step{Calls: []modeltest.Call{screenshotCall("http://localhost:" + req.Last().Text)}}
			}))
		w.env = append(w.env, "AGENT_BASE_URL="+w.model.URL)
		results := w.Send(0, "--mode", "auto")
		endAs(t, results, transcript.CallOK, transcript.CallOK, transcript.CallOK)
		mentions(t, results[2].Text, "HTTP 500", "/.env: it names a file that the read rules withhold")
		equal(t, "the picture", w.lastPicture(), "1280x800 #00ff80")
	})
}

func TestAScreenshotReachesTheUsersServerOnlyWithTheirConsent(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		url, allow := serveFiles(t, nil)
		const reachedBrowser = "/bin/false ended unexpectedly"
		for _, test := range []struct {
			flags string
			code  int
			want  string
		}{
			{"", 3, "with the rule screenshot(http://localhost:"},
			{"--mode=plan", 3, "with the rule screenshot(http://localhost:"},
			{"--mode=auto", 3, "with the rule network(localhost:"},
			{"--mode=auto --yes", 3, "with the rule network(localhost:"},
			{"--mode=auto " + allow, 0, reachedBrowser},
			{"--mode=auto --allow=screenshot(localhost:*)", 0, reachedBrowser},
			{"--yes", 0, reachedBrowser},
			{"--yes --deny=network(localhost)", 0, "denied by the user's rule network(localhost)"},
		} {
			results := w.withUnusableBrowser().WillCall(screenshotCall(url)).Send(test.code, strings.Fields(test.flags)...)
			mentions(t, results[0].Text, test.want)
		}
	})
}

func TestAScreenshotNeverReachesTheCompanionsPort(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{}).withUnusableBrowser()
	url, _ := serveFiles(t, nil)
	w.Configure("companion.port = " + url[strings.LastIndex(url, ":")+1:])
	results := w.WillCall(screenshotCall(url)).Send(0, "--yes", "--allow", "screenshot", "--allow", "network(localhost)")
	mentions(t, results[0].Text, "the agent's own port cannot be allowed")
}

func TestTheScreenshotToolIsOfferedOnlyWithABrowser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{})
	offered := func(flags ...string) bool {
		w.WillCall(callOf("glob", args{"pattern": "*"})).Send(0, flags...)
		return slices.Contains(w.model.Requests()[0].Tools, "screenshot")
	}
	w.env = append(w.env, "AGENT_BROWSER=/no/such/browser")
	equal(t, "that it is offered with no browser", offered("--allow", "screenshot"), false)
	w.Run("doctor").Prints("browser  none, so the screenshot tool is not offered: AGENT_BROWSER is")

	w.withUnusableBrowser().Run("doctor").Prints("browser  /bin/false")
	equal(t, "that it is offered", offered(), true)
	if size := len(w.model.Requests()[0].Body); size >= 12_000 {
		t.Errorf("the first request has %d bytes", size)
	}
	equal(t, "that a reviewer is offered it", offered("--profile", "reviewer"), false)
}

func TestASubagentsScreenshotNeedsTheSameApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("task", args{"prompt": "Look."}).Calls("screenshot", args{"url": "index.html"}).Says("I could not.").Says("Done."))
	w.withUnusableBrowser().Write("index.html", []byte("<p>Hello"))
	w.Send(3)
	mentions(t, w.model.Requests()[2].Last().Text, "blocked", "screenshot(**)")
}

func TestABrowserDoesNotOutliveTheAgent(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		requested := make(chan struct{}, 10)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			requested <- struct{}{}
			<-r.Context().Done()
		}))
		t.Cleanup(server.Close)
		temp, err := os.MkdirTemp("/tmp", "shot") // The browser does not use one with a long name.
		check(t, err)
		t.Cleanup(func() { os.RemoveAll(temp) })
		w := newWorld(t, modeltest.Script{}).WithBrowser().WillCall(screenshotCall(server.URL))
		w.env = append(w.env, "TMPDIR="+temp)
		// traces lists the browser's folder and its processes.
		traces := func() []string {
			found, _ := filepath.Glob(temp + "/agent-browser-*")
			processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, path := range processes {
				if command, _ := os.ReadFile(path); bytes.Contains(command, []byte(temp+"/")) {
					found = append(found, path)
				}
			}
			return found
		}
		sent := w.Start("send", "--yes", "go")
		select {
		case <-requested:
		case <-sent.ended:
			t.Fatalf("the page was not requested: %s", &sent.Stderr)
		}
		equal(t, "that the browser runs", len(traces()) > 1, true)
		<-sent.Signal(signal).ended
		eventually(t, func() string { return strings.Join(traces(), " ") })
	}
}

func TestTheUserApprovesAScreenshotAndSeesItOnItsCard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("screenshot", args{"url": "index.html", "width": 640, "height": 320}).Says("It looks right.").Says("Noted.")).WithBrowser()
	w.Write("index.html", []byte(`<title>Shop</title><h1>Shop</h1><script>console.error("<b>no cart</b>")</script>`))
	term := w.StartTUI().Submit("look")
	term.Approval("Take a screenshot of index.html").AllowForSession().Sees("1 console error", "index.html at 640×320", "screenshot.png", "Ctrl+O", "It looks right.")

	tab := openPage(t, w.Run("companion", "--no-open").Line()).DecodesImages("640").Counts("details[open]", 0)
	tab.WithAxe().Has(textsOf(".tool .outcome"), "1 console error")
	tab.Has(`document.querySelector("figure img").checkVisibility()`, "true").IsAccessible("a screenshot's card")
	tab.Has(`document.querySelector(".tool .output").textContent.includes("<b>no cart</b>")`, "true")
	tab.Screen(380, "light").Has(`new Set([...document.querySelectorAll("figcaption button")].map((button) => button.offsetTop)).size`, "1")
	tab.StartsPointing("screenshot.png").Click("Add box").SendsBoxes()
	w.ModelGotMarks(640, 320, "screenshot.png")

	// The first release cannot read a screenshot rule, so it has to be in a record that that release ignores.
	journal := w.Journal(w.Sessions()[0])
	equal(t, "the rules in the decision", len(only[transcript.Decision](journal)[0].Grants), 0)
	equal(t, "that the rule is kept", slices.Contains(only[transcript.Setting](journal), transcript.Setting{Grant: "screenshot(**)"}), true)
}

func TestAutoModeAsksOnceForThePortOfTheUsersServer(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		url, _ := serveFiles(t, nil)
		term := w.withUnusableBrowser().WillCall(screenshotCall(url), screenshotCall(url+"/second")).StartTUI("--mode", "auto").Submit("look")
		term.Approval("connect to localhost:", url).Press("Right").Sees("[ This session ]").Press("Enter").Sees("Done.")
		mentions(t, w.model.Requests()[1].Last().Text, "/bin/false ended unexpectedly")
	})
}
