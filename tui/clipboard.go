package tui

import (
	"context"
	"encoding/base64"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
)

const (
	// mostSent keeps a sequence under the megabyte at which tmux and others drop it.
	mostSent          = 700 << 10
	clipboardPatience = 2 * time.Second
)

// clipboard has the ways to the user's clipboard, of which the environment says which may work.
type clipboard struct{ environ []string }

func (b clipboard) has(name string) bool { return getenv(b.environ, name) != "" }

// send asks the terminal by OSC 52, which works over SSH and has no answer.
// tcell would silently skip each terminal that it does not know to be like xterm.
func (b clipboard) send(screen tcell.Screen, text string) bool {
	if len(text) > mostSent || getenv(b.environ, "TERM") == "linux" {
		return false
	}
	tty, ok := screen.Tty()
	if !ok {
		screen.SetClipboard([]byte(text))
		return true
	}
	_, err := fmt.Fprintf(tty, "\x1b]52;c;%s\a", base64.StdEncoding.EncodeToString([]byte(text)))
	return err == nil
}

// tmux ignores a program's OSC 52 by default, but passes a buffer on with -w, from version 3.2.
func (b clipboard) tmux(ctx context.Context, text string) bool {
	return b.has("TMUX") && (b.run(ctx, text, "tmux", "load-buffer", "-w", "-") || b.run(ctx, text, "tmux", "load-buffer", "-"))
}

// pipe returns the name of the program that took the text, or "".
func (b clipboard) pipe(ctx context.Context, text string) string {
	for _, program := range []struct {
		fits    bool
		command []string
	}{
		{runtime.GOOS == "darwin" && b.has("PATH") && !b.has("SSH_CONNECTION"), []string{"pbcopy"}},
		{b.has("WAYLAND_DISPLAY"), []string{"wl-copy"}},
		{b.has("DISPLAY"), []string{"xclip", "-selection", "clipboard"}},
		{b.has("DISPLAY"), []string{"xsel", "--input", "--clipboard"}},
	} {
		if program.fits && b.run(ctx, text, program.command...) {
			return program.command[0]
		}
	}
	return ""
}

// run reads no output, since these programs leave a child behind that holds the text.
func (b clipboard) run(ctx context.Context, text string, command ...string) bool {
	ctx, cancel := context.WithTimeout(ctx, clipboardPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdin, cmd.WaitDelay = b.environ, strings.NewReader(text), clipboardPatience
	return cmd.Run() == nil
}
