package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// proxyHost is the one name that the browser can resolve.
const proxyHost = "proxy.invalid"

// noBypass sends loopback through a proxy too, which browsers otherwise connect to directly.
const noBypass = "<-loopback>"

var flags = []string{
	"--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--no-default-browser-check",
	"--hide-scrollbars", "--mute-audio", "--force-color-profile=srgb", "--js-flags=--max-old-space-size=1024",
	// Nothing of the user's is used or asked for.
	"--disable-extensions", "--disable-default-apps", "--disable-component-extensions-with-background-pages", "--disable-sync",
	"--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts", "--disable-breakpad",
	// The browser's own traffic goes to a proxy that does not resolve. The page has a context with the real one.
	"--proxy-server=socks5://nowhere.invalid", "--proxy-bypass-list=" + noBypass,
	"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--no-pings",
	"--disable-features=AutofillServerCommunication,LocalNetworkAccessChecks,MediaRouter,OptimizationHints,Translate,WebRtcHideLocalIpsWithMdns",
	// UDP would go around the proxy. The flag for WebRTC has two names.
	"--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	// A development server's certificate is seldom signed by an authority.
	"--allow-insecure-localhost",
}

// preferences turns off connections made in advance, and blocks the schemes for which a browser starts another program
// without asking.
const preferences = `{"net":{"network_prediction_options":2},"policy":{"url_blocklist":["mailto:*","news:*","snews:*"]}}`

// process is a running browser.
type process struct {
	path     string
	devtools *devtools
	stderr   tail
	// stop kills the browser, waits for it and removes its folder. It may be called more than once.
	stop func()
}

// launch starts the browser in a new folder, which has its profile and whatever else it writes.
func (b *Browser) launch(proxyPort int, start func(*exec.Cmd) (func() bool, error)) (*process, error) {
	folder, err := b.makeFolder()
	if err != nil {
		return nil, fmt.Errorf("cannot make a profile for the browser: %w", err)
	}
	cancelRemoval := removeIfOrphaned(folder)
	remove := func() {
		removeFolder(folder)
		cancelRemoval()
	}
	p := &process{path: b.Path}
	cmd := b.command(folder, proxyPort)
	cmd.Stderr = &p.stderr
	var kill func() bool
	p.devtools, err = connect(cmd, func() (err error) {
		kill, err = start(cmd)
		return err
	})
	if err != nil {
		remove()
		return nil, fmt.Errorf("cannot start %s: %w", b.Path, err)
	}
	p.stop = sync.OnceFunc(func() {
		kill()
		_ = cmd.Wait() // It has been killed.
		p.devtools.close()
		remove()
	})
	return p, nil
}

func (b *Browser) command(folder string, proxyPort int) *exec.Cmd {
	args := append(slices.Clone(flags), "--user-data-dir="+filepath.Join(folder, "profile"),
		fmt.Sprintf("--host-resolver-rules=MAP %s 127.0.0.1:%d, MAP * ~NOTFOUND", proxyHost, proxyPort))
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // The browser refuses to start as root otherwise.
	}
	cmd := exec.CommandContext(context.Background(), b.Path, args...) // Request.Start may set Cancel, which needs a context.
	cmd.Dir, cmd.WaitDelay = folder, time.Second
	cmd.Env = append(slices.Clone(b.environ), "TMPDIR="+folder, "MAC_CHROMIUM_TMPDIR="+folder, "TEMP="+folder, "TMP="+folder)
	if runtime.GOOS == "linux" {
		cmd.Env = append(cmd.Env, "HOME="+folder, "DBUS_SESSION_BUS_ADDRESS=disabled:")
	}
	return cmd
}

func (b *Browser) makeFolder() (string, error) {
	// The browser makes a Unix socket some levels down, and a socket's path has room for about 100 bytes.
	const maxParentBytes = 30
	parent := os.TempDir()
	if runtime.GOOS != "windows" && len(parent) > maxParentBytes {
		parent = "/tmp"
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(b.Path, "/snap/") {
		// A snap has a /tmp of its own, from which nothing could be removed.
		parent = filepath.Join(home, "snap", filepath.Base(b.Path), "common")
		_ = os.MkdirAll(parent, 0o700) // MkdirTemp reports a failure.
	}
	folder, err := os.MkdirTemp(parent, "agent-browser-")
	if err != nil {
		return "", err
	}
	profile := filepath.Join(folder, "profile", "Default")
	if err := cmp.Or(os.MkdirAll(profile, 0o700), os.WriteFile(filepath.Join(profile, "Preferences"), []byte(preferences), 0o600)); err != nil {
		removeFolder(folder)
		return "", err
	}
	return folder, nil
}

// removeFolder tries for up to two seconds, since a process that has been killed may still hold or add a file.
func removeFolder(folder string) {
	for range 40 {
		if os.RemoveAll(folder) == nil {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// exitError describes a browser that has ended by itself. The caller must have called stop.
func (p *process) exitError() error {
	return fmt.Errorf("the browser %s ended unexpectedly: %s", p.path, cmp.Or(strings.TrimSpace(string(p.stderr)), "it gave no reason"))
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1000
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(p), nil
}
