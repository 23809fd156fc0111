//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/library"
	model "agent/internal/model/modeltest"
)

// npmRegistry serves the pinned libraries as npm's registry would.
type npmRegistry struct {
	url      string
	requests atomic.Int32
	// down makes it refuse every request, and swapped makes it serve KaTeX's archive for every library.
	down, swapped atomic.Bool
}

func archiveOf(t testing.TB, name string) string {
	pinned, _ := library.Find(name)
	return need.NodeModule(t, ".archives/"+pinned.ArchiveName())
}

func serveRegistry(t testing.TB) *npmRegistry {
	need.Program(t, "npm")
	registry := &npmRegistry{}
	archives := map[string]string{"mermaid": archiveOf(t, "mermaid"), "katex": archiveOf(t, "katex")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		registry.requests.Add(1)
		w.Header().Set("Cache-Control", "no-store")
		name, isArchive := strings.CutSuffix(path.Base(r.URL.Path), ".tgz")
		pinned, known := library.Find(name)
		switch {
		case !known || registry.down.Load():
			http.Error(w, "down", http.StatusServiceUnavailable)
		case isArchive && registry.swapped.Load():
			http.ServeFile(w, r, archives["katex"])
		case isArchive:
			http.ServeFile(w, r, archives[name])
		default:
			version := args{"name": name, "version": pinned.Version, "dist": args{"tarball": "http://" + r.Host + "/" + name + ".tgz"}}
			_ = json.NewEncoder(w).Encode(args{"name": name, "versions": args{pinned.Version: version}})
		}
	}))
	t.Cleanup(server.Close)
	registry.url = server.URL
	return registry
}

// UseRegistry points the user's npm at a registry of the test's own.
func (w *world) UseRegistry() *npmRegistry {
	registry := serveRegistry(w.t)
	check(w.t, os.WriteFile(filepath.Join(w.home, ".npmrc"), []byte("registry="+registry.url+"\n"), 0o600))
	return registry
}

// Keep puts libraries in the data folder, as an earlier fetch would have.
func (w *world) Keep(names ...string) {
	folder := string(library.In(w.home))
	check(w.t, os.MkdirAll(folder, 0o700))
	for _, name := range names {
		archive := archiveOf(w.t, name)
		check(w.t, os.Symlink(archive, filepath.Join(folder, filepath.Base(archive))))
	}
}

// Draws waits until so many drawings of a kind show a picture that has loaded.
func (p *page) Draws(kind string, want int) *page {
	p.t.Helper()
	return p.Has(fmt.Sprintf(`[...document.querySelectorAll(".drawing.%s img")].filter((i) => i.naturalWidth > 0 && i.checkVisibility()).length`, kind), fmt.Sprint(want))
}

const flowchart = "```mermaid\nflowchart LR\n  A[Request] --> B{Cached?}\n  B -->|yes| C[Reply]\n  B -->|no| D[Compute<br>and store] --> C\n```\n"

func TestDiagramsAndFormulasAreDrawnOnceTheUserAgrees(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(flowchart+"\n```mermaid\nflowchart LR\n  A --> [\n```\n\n"+
		"It costs $5 and $10 in $HOME/$USER. With $x_i^2$ and \\(\\frac{a}{b}\\), but not $\\nosuch x$:\n\n$$\n\\sum_{k=1}^n k\n$$\n"))
	registry := w.UseRegistry()
	tab := w.OpenCompanion().Submit("explain").Sees("A[Request]", "$x_i^2$", "Fetch mermaid", "4.8 MiB", "Fetch katex").WithAxe().IsAccessible("the offers")
	equal(t, "the requests before the click", registry.requests.Load(), 0)

	registry.swapped.Store(true)
	tab.Click("Fetch mermaid").Sees("does not have the hash")
	registry.swapped.Store(false)
	tab.Click("Fetch mermaid").Draws("diagram", 1).Lacks("A[Request]").Lacks("Fetch mermaid").Sees("A --> [", "Error at line 2").Focused("Source")
	tab.Click("Source").Sees("A[Request]").Draws("diagram", 0).Click("Source").Draws("diagram", 1)

	tab.Click("Fetch katex").Draws("inline", 2).Draws("display", 1).Sees("costs $5 and $10 in $HOME/$USER", `$\nosuch x$`, "Undefined control sequence")
	tab.Click("Source of the formulas").Sees("$x_i^2$").Click("Source of the formulas").Lacks("$x_i^2$").IsAccessible("the drawings")
	tab.Has(`typeof mermaid + typeof katex`, "undefinedundefined").Counts("iframe", 2).Counts("iframe:not([sandbox]), iframe[sandbox*=same-origin]", 0)

	// Only a dark scheme has light formulas, and only a light scheme has no dark shapes in a diagram.
	lightShare := func(kind string) string {
		return fmt.Sprintf(`((image, canvas) => {
			canvas.drawImage(image, 0, 0, 50, 50);
			return canvas.getImageData(0, 0, 50, 50).data.filter((value, i) => i %% 4 === 0 && value > 160).length / 2500;
		})(document.querySelector(".drawing.%s img"), new OffscreenCanvas(50, 50).getContext("2d"))`, kind)
	}
	tab.Screen(1100, "dark").Has(lightShare("display")+" > 0", "true").Has(lightShare("diagram")+" < 0.2", "true")
	tab.Screen(1100, "light").Has(lightShare("display"), "0").Has(lightShare("diagram")+" > 0.9", "true")

	registry.down.Store(true)
	w.Write("notes.md", []byte(flowchart+"\n$$y^2$$\n\nWith $w$ and [a link](https://example.com).\n"))
	w.Run("send", "--deliver", "With $z$.", "--attach", "notes.md")
	tab.Reload().Draws("diagram", 2).Draws("display", 2).Draws("inline", 4)
	// A document lies on a figure's stage, whose styles are for a single picture.
	tab.Has(`getComputedStyle(document.querySelector("figure .drawing.inline img")).display`, "inline")
	tab.Has(`getComputedStyle(document.querySelector("figure a[href]")).cursor`, "pointer")
}

func TestTheModelGetsTheBoxesThatAreDrawnOnADiagram(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(flowchart).Says("Noted."))
	w.Keep("mermaid")
	w.OpenCompanion().Submit("draw").Draws("diagram", 1).Click("Zoom Diagram").Click("Point").Click("Add box").SendsBoxes().Sees("Noted.")
	equal(t, "the number of images", len(w.model.LastRequest().Last().Images), 1)
}

func TestManyDrawingsShareTwoFramesAndAStreamKeepsThem(t *testing.T) {
	t.Parallel()
	var reply strings.Builder
	for i := range 3 {
		fmt.Fprintf(&reply, "```mermaid\npie\n\"a\": %d\n```\n\n", i+1)
	}
	for i := range 200 {
		fmt.Fprintf(&reply, "$x_{%d}$ ", i%10)
	}
	w := newWorld(t, model.Hangs(reply.String()+"\n\n```mermaid\nflowchart LR\n  unfinished -->\n"))
	w.Keep("mermaid", "katex")
	tab := w.OpenCompanion().Submit("go").Draws("diagram", 3).Draws("inline", 200).Sees("unfinished -->").Counts("iframe", 2)
	tab.Has(`performance.getEntriesByType("resource").filter(({name}) => name.includes("/api/libraries/")).length`, "2")

	// No moment may show the source again while the finished reply replaces the streaming one.
	tab.Value(`new MutationObserver(() => (window.flickered ||= document.querySelector("[data-draw]:not(.drawn, .drawn *)") !== null))
		.observe(document.body, {childList: true, subtree: true})`)
	tab.Click("Stop").Sees("interrupted").Draws("inline", 200).Has("window.flickered", "false").Counts(".drawing .problem:not(:empty)", 0)
}

func TestOnlyTheOwnersLinkFetchesALibraryAndTheWorkspaceHasNoSay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	registry, workspaces := w.UseRegistry(), serveRegistry(t)
	w.Write("package.json", []byte("{}"))
	w.Write(".npmrc", []byte("registry="+workspaces.url+"\n"))
	programs := t.TempDir()
	seen := filepath.Join(programs, "environment")
	check(t, os.WriteFile(filepath.Join(programs, "npm"), fmt.Appendf(nil, "#!/bin/sh\nenv >%q\nexec %q \"$@\"\n", seen, need.Program(t, "npm")), 0o755))
	data := filepath.Join(w.dir, "data")
	w.env = append(w.env, "AGENT_HOME="+data, "PATH="+programs+":"+os.Getenv("PATH"))
	own := newAPI(t, w.StartTUI("--companion").Link())
	limited := newAPI(t, w.Run("companion", "--no-open").Line())

	const route = "/api/libraries/katex"
	answers := func(client api, method string, wantStatus int, want string) {
		t.Helper()
		if status, body := client.Do(method, route, ""); status != wantStatus || !strings.Contains(body, want) {
			t.Fatalf("%s gives %d %.300s, not %d with %q", method, status, body, wantStatus, want)
		}
	}
	answers(limited, "POST", 403, "Ctrl+O")
	answers(limited, "GET", 200, `"may_fetch":false}`)
	equal(t, "the status of another package", own.Status("POST", "/api/libraries/other", ""), 404)
	equal(t, "the requests without agreement", registry.requests.Load(), 0)

	registry.down.Store(true)
	answers(own, "POST", 409, "503")
	registry.down.Store(false)
	answers(own, "POST", 200, "")
	answers(limited, "GET", 200, "katex.min.js")
	equal(t, "the requests to the workspace's registry", workspaces.requests.Load(), 0)
	equal(t, "whether npm saw the key", strings.Contains(string(contentOf(t, seen)), "dummy-key"), false)

	kept, err := filepath.Glob(filepath.Join(string(library.In(data)), "*"))
	check(t, err)
	equal(t, "the files that are kept", len(kept), 1)
	changed := contentOf(t, kept[0])
	changed[len(changed)/2]++
	check(t, os.WriteFile(kept[0], changed, 0o600))
	answers(own, "GET", 200, `"may_fetch":true}`)
}

func TestFetchingALibraryWithoutNpmSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.env = append(w.env, "PATH="+t.TempDir())
	_, body := newAPI(t, w.Start("companion", "--no-open").Line()).Do("POST", "/api/libraries/mermaid", "")
	equal(t, "whether "+body+" names Node.js", strings.Contains(body, "install Node.js"), true)
}

func TestAnImageThatAReplyNamesIsShownWithinTheReadRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("![The plot](out/my%20plot.png)\n\n![](chart.svg)\n\n![Gone](gone.png)"))
	outside := filepath.Join(t.TempDir(), "outside.png")
	check(t, os.WriteFile(outside, picture(5), 0o600))
	for _, name := range []string{"out/my plot.png", "private/a.png", ".env.png"} {
		w.Write(name, picture(55))
	}
	w.Write("chart.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="70" height="20"/>`))
	w.Write("notes.txt", []byte("words"))
	w.Write("huge.png", picture(5))
	check(t, os.Truncate(filepath.Join(w.dir, "huge.png"), 21<<20))
	check(t, os.Symlink(outside, filepath.Join(w.dir, "leaves.png")))
	check(t, os.Symlink("private/a.png", filepath.Join(w.dir, "alias.png")))

	// The page is served by another process than the session's owner, whose rule must hold all the same.
	link := w.Start("companion", "--no-open").Line()
	w.StartTUI("--deny", "read(private/**)").Submit("plot it").Sees("Gone")
	const widths = `[...document.querySelectorAll(".named-image img")].map((image) => image.naturalWidth).join(" ")`
	tab := openPage(t, link).Click("Show image out/my plot.png").Click("Show image chart.svg").Has(widths, "55 70")
	tab.Click("Show image gone.png").Sees("there is no file gone.png in the workspace").WithAxe().IsAccessible("named images")
	tab.Click("Hide image chart.svg").Has(widths, "55")

	route := "/api/sessions/" + w.Sessions()[0] + "/commands/ReadImage"
	for name, want := range map[string]string{
		outside: "outside the workspace", "../a.png": "outside the workspace", "leaves.png": "a link that leaves",
		"private/a.png": "denies", "private/none.png": "denies", "alias.png": "denies", ".env.png": "needs approval",
		"notes.txt": "not an image", "out": "a folder", "huge.png": "over the limit",
	} {
		if status, body := newAPI(t, link).Do("POST", route, fmt.Sprintf(`{"path":%q}`, name)); status < 400 || !strings.Contains(body, want) {
			t.Errorf("%s gives %d %.200q, not a refusal with %q", name, status, body, want)
		}
	}
}

func TestAVisitorsConversationShowsNoImageOfTheWorkspace(t *testing.T) {
	w := guestWorld(t, supportOnly)
	w.Write("plot.png", picture(5))
	desk := w.OpenDesk()
	desk.Caller("support").Enters("").Writes("hello").Hears("hello")
	id, _ := w.VisitorsSession()
	route, body := "/api/sessions/"+id+"/commands/ReadImage", `{"path":"plot.png"}`
	equal(t, "the status on the owner's port", desk.owner.Status("POST", route, body), 403)
	equal(t, "the status on the guest port", api{t, desk.origin, desk.owner.token}.Status("POST", route, body), 404)
}
