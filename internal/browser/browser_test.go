//go:build unix

package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"agent/internal/e2e/need"
)

// trial is one screenshot of a server of the test's own, which is all that the page may connect to.
type trial struct {
	*testing.T
	Request
	mux     *http.ServeMux
	browser *Browser
}

func newTrial(t *testing.T, page string) *trial {
	t.Helper()
	path := need.Program(t, "chromium", "chromium-browser", "google-chrome")
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>"+page) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	tr := &trial{T: t, mux: mux, browser: &Browser{Path: path, environ: []string{"PATH=" + os.Getenv("PATH")}}}
	tr.Request = Request{
		URL: server.URL + "/", Width: 400, Height: 300, LoadTimeout: time.Minute,
		Intercept: func(*url.URL) (*Response, error) { return nil, nil },
		Dial: func(_ context.Context, address string) (net.Conn, error) {
			if "http://"+address != server.URL {
				return nil, errors.New("not the test's server")
			}
			return net.Dial("tcp", address)
		},
	}
	return tr
}

// take requires the browser to have ended, and its folder to be gone, whatever the outcome.
func (tr *trial) take(ctx context.Context) (Shot, error) {
	var started *exec.Cmd
	tr.Start = func(cmd *exec.Cmd) (func() bool, error) {
		started, cmd.SysProcAttr = cmd, &syscall.SysProcAttr{Setsid: true}
		return func() bool { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) == nil }, cmd.Start()
	}
	shot, err := tr.browser.Screenshot(ctx, tr.Request)
	if _, statErr := os.Stat(started.Dir); statErr == nil || started.ProcessState == nil {
		tr.Errorf("the browser or its folder %s is left", started.Dir)
	}
	return shot, err
}

func (tr *trial) shot() Shot {
	tr.Helper()
	shot, err := tr.take(tr.Context())
	if err != nil {
		tr.Fatal(err)
	}
	return shot
}

func (tr *trial) reports(shot Shot, texts ...string) {
	tr.Helper()
	for _, text := range texts {
		if all := fmt.Sprint(shot.Problems); !strings.Contains(all, text) {
			tr.Errorf("no %q in %s", text, all)
		}
	}
}

// holdLoad keeps a page that has <img src=/hold> from finishing until it has requested /done.
func (tr *trial) holdLoad() {
	done := make(chan struct{})
	tr.mux.HandleFunc("/done", func(http.ResponseWriter, *http.Request) { close(done) })
	tr.mux.HandleFunc("/hold", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-done:
		case <-r.Context().Done():
		}
	})
}

func TestAShotHasThePictureAndWhatWentWrong(t *testing.T) {
	tr := newTrial(t, `<title>Shop</title><body style="margin:0;height:50000px;background:#f00"><img src=/missing.png><img src=/hold>
		<script>throw new TypeError("no cart")</script>
		<script>
		Promise.reject("no stock"); console.log("only a log"); confirm("Sure?")
		for (let i = 0; i < 3; i++) console.error("again", {id: 7})
		console.error("x".repeat(1e6))
		new WebSocket("ws://" + location.host + "/reload").onmessage = event => { console.error("got " + event.data); fetch("/done") }
		</script>`)
	tr.holdLoad()
	tr.mux.Handle("/reload", websocket.Handler(func(conn *websocket.Conn) {
		fmt.Fprint(conn, "an update")
		_, _ = io.Copy(io.Discard, conn)
	}))
	tr.FullPage = true
	shot := tr.shot()
	tr.reports(shot, "Uncaught TypeError: no cart", "Uncaught (in promise) no stock", "/missing.png: HTTP 404", "(confirm): Sure?",
		"again {id: 7} ("+tr.URL+":5) 3}", "got an update")
	if all := fmt.Sprint(shot.Problems); len(all) > 3000 || strings.Contains(all, "only a log") || strings.Contains(all, "favicon") {
		t.Errorf("too much is reported: %.3000s", all)
	}
	picture, _, err := image.Decode(bytes.NewReader(shot.Image))
	if err != nil {
		t.Fatal(err)
	}
	if red, green, _, _ := picture.At(200, MaxHeight-1).RGBA(); picture.Bounds() != image.Rect(0, 0, 400, MaxHeight) || red != 0xffff || green != 0 {
		t.Errorf("the picture is %v, and ends in %v", picture.Bounds(), picture.At(200, MaxHeight-1))
	}
	if shot.Title != "Shop" || shot.Status != 200 || shot.PageHeight != 50000 || shot.Unfinished {
		t.Errorf("the title is %q, the status %d, the height %d, and unfinished %v", shot.Title, shot.Status, shot.PageHeight, shot.Unfinished)
	}
}

func TestAPageReachesNothingButWhatIsDialled(t *testing.T) {
	var reached atomic.Int32
	other := httptest.NewUnstartedServer(http.NotFoundHandler())
	other.Config.ConnState = func(net.Conn, http.ConnState) { reached.Add(1) }
	other.Start()
	defer other.Close()
	udp, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	go func() {
		if _, _, err := udp.ReadFrom(make([]byte, 2000)); err == nil {
			reached.Add(1)
		}
	}()
	// On Linux, these are the programs through which a browser opens a mailto: link.
	programs := t.TempDir()
	for _, name := range []string{"xdg-email", "xdg-open"} {
		if err := os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\n: >\"$0.ran\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}

	tr := newTrial(t, strings.NewReplacer("OTHER", other.Listener.Addr().String(), "UDP", udp.LocalAddr().String(), "FOLDER", programs).Replace(`
		<iframe src="mailto:nobody@example.invalid"></iframe><link rel=preconnect href="http://OTHER">
		<img src="http://OTHER/image"><iframe src="http://OTHER/frame"></iframe><img src=/redirect><iframe src="file://FOLDER/xdg-open"></iframe>
		<img src=/refused><img src=/hold>
		<script>
		navigator.sendBeacon("http://OTHER/beacon"); window.open("http://OTHER/popup")
		const peer = new RTCPeerConnection({iceServers: [{urls: "stun:UDP"}, {urls: "turn:OTHER?transport=tcp", username: "u", credential: "c"}]})
		peer.createDataChannel(""); peer.setLocalDescription()
		const worker = new Worker(URL.createObjectURL(new Blob(['fetch("http://OTHER/worker").catch(() => postMessage(0))'])))
		Promise.allSettled([
			fetch("http://OTHER/fetch"), new WebTransport("https://UDP/").ready,
			new Promise(done => worker.onmessage = done), new Promise(done => new WebSocket("ws://OTHER/").onclose = done),
			new Promise(done => { peer.onicegatheringstatechange = () => peer.iceGatheringState == "complete" && done(); setTimeout(done, 1000) }),
		]).then(() => fetch("/done"))
		</script>`))
	tr.holdLoad()
	tr.mux.Handle("/redirect", http.RedirectHandler(other.URL+"/redirected", http.StatusFound))
	tr.mux.HandleFunc("/refused", func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	tr.Intercept = func(u *url.URL) (*Response, error) {
		if u.Path == "/refused" {
			return nil, errors.New("against the rules")
		}
		return nil, nil
	}
	tr.browser.environ = []string{"PATH=" + programs + ":" + os.Getenv("PATH")}
	shot := tr.shot()
	tr.reports(shot, "/image: not the test's server", "/frame: not the test's server", "/redirected: not the test's server",
		"/refused: against the rules", "Not allowed to load local resource")
	if ran, _ := filepath.Glob(programs + "/*.ran"); reached.Load() > 0 || ran != nil || shot.Unfinished {
		t.Errorf("the page got through %d times, ran %v, and is unfinished: %v", reached.Load(), ran, shot.Unfinished)
	}
}

func TestAPageThatNeverFinishesIsShownAsItIs(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, `<h1>Hello</h1><img src=/hold><script>for (let i = 0; i < 100; i++) console.error(i); for (;;);</script>`)
	tr.holdLoad()
	tr.LoadTimeout = 10 * time.Second
	shot := tr.shot()
	if !shot.Stuck || !shot.Unfinished || len(shot.Image) == 0 || len(shot.Problems) != maxProblems || shot.Omitted < 100-maxProblems {
		t.Errorf("stuck: %v, unfinished: %v, %d bytes, %d problems and %d omitted", shot.Stuck, shot.Unfinished, len(shot.Image), len(shot.Problems), shot.Omitted)
	}
}

func TestAnInterruptEndsTheBrowser(t *testing.T) {
	tr := newTrial(t, `<img src=/interrupt>`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.mux.HandleFunc("/interrupt", func(http.ResponseWriter, *http.Request) { cancel() })
	if _, err := tr.take(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestABrowserThatCannotStartSaysWhy(t *testing.T) {
	tr := &trial{T: t, browser: &Browser{Path: program(t, t.TempDir(), "chromium")}}
	if _, err := tr.take(t.Context()); err == nil || !strings.Contains(err.Error(), "ended unexpectedly: a library is missing") {
		t.Errorf("the error is %v", err)
	}
}

// program writes a browser that fails at once.
func program(t *testing.T, folder, name string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	syscall.ForkLock.RLock() // A process that started meanwhile would hold the file open for writing, and so keep it from running.
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho a library is missing >&2\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFindPassesOverTheWorkspace(t *testing.T) {
	workspace, _ := filepath.EvalSymlinks(t.TempDir())
	links, installed := t.TempDir(), t.TempDir()
	planted, edge := program(t, workspace, "google-chrome"), program(t, installed, "microsoft-edge")
	if err := errors.Join(os.Symlink(planted, links+"/chromium"), os.Symlink(workspace, links+"/bin"), os.Symlink(edge, workspace+"/chrome")); err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{".", "", workspace, links + "/bin", links, installed}, ":")
	for chosen, want := range map[string]string{
		"": edge, edge: edge, "microsoft-edge": edge,
		"none": "", planted: "", "./google-chrome": "", "chromium": "", links + "/bin/chrome": "", installed: "",
	} {
		env := map[string]string{"PATH": path, Variable: chosen, "DISPLAY": ":0"}
		found, err := Find(func(name string) string { return env[name] }, []string{workspace})
		switch {
		case want == "" && (err == nil || !strings.Contains(err.Error(), Variable)):
			t.Errorf("with %q, it finds %v (%v)", chosen, found, err)
		case want != "" && (err != nil || found.Path != want || fmt.Sprint(found.environ) != "[PATH="+links+":"+installed+"]"):
			t.Errorf("with %q, it finds %v (%v), want %s", chosen, found, err, want)
		}
	}
}
