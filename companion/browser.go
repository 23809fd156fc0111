package companion

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// OpenBrowser starts the user's browser on a link, and reports whether it could.
// Over SSH or with no display it does not try, unless BROWSER names a program.
func OpenBrowser(link string, environ []string) bool {
	command := browserCommand(environ)
	if len(command) == 0 {
		return false
	}
	browser := exec.Command(command[0], append(command[1:], link)...)
	browser.Env, browser.SysProcAttr = environ, detached()
	if browser.Start() != nil {
		return false
	}
	// A program like xdg-open exits at once, but a browser itself keeps running, and may outlive this process.
	exited := make(chan error, 1)
	go func() { exited <- browser.Wait() }()
	select {
	case err := <-exited:
		return err == nil
	case <-time.After(time.Second):
		return true
	}
}

func browserCommand(environ []string) []string {
	if chosen := filepath.SplitList(lookup(environ, "BROWSER")); len(chosen) > 0 {
		if _, err := exec.LookPath(chosen[0]); err == nil {
			return chosen[:1]
		}
		return slices.DeleteFunc(strings.Fields(chosen[0]), func(word string) bool { return word == "%s" })
	}
	switch {
	case lookup(environ, "SSH_CONNECTION") != "" || lookup(environ, "SSH_TTY") != "":
		return nil
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case lookup(environ, "DISPLAY") != "" || lookup(environ, "WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}

// Tunnel returns the lines that say how to reach a link from another computer.
func Tunnel(link string, environ []string) []string {
	parsed, err := url.Parse(link)
	if err != nil {
		return nil
	}
	target, _ := os.Hostname()
	// SSH_CONNECTION is the client's address and port, then the server's.
	if connection := strings.Fields(lookup(environ, "SSH_CONNECTION")); len(connection) == 4 {
		target = connection[2]
	}
	if user := lookup(environ, "USER"); user != "" {
		target = user + "@" + target
	}
	return []string{
		"From another computer, run this there first:",
		fmt.Sprintf("ssh -L %s:%s -N %s", parsed.Port(), parsed.Host, cmp.Or(target, "HOST")),
	}
}

func lookup(environ []string, name string) string {
	for _, variable := range environ {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
