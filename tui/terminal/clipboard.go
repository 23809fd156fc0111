package terminal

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
	// maxOSC52 keeps a sequence under the megabyte at which tmux and others drop it.
	maxOSC52         = 700 << 10
	clipboardTimeout = 2 * time.Second
)

// Clipboard has three ways to reach the user's clipboard. Environ tells which of them may work.
type Clipboard struct{ Environ []string }

func (b Clipboard) has(name string) bool { return Getenv(b.Environ, name) != "" }

// Send asks the terminal to copy text with OSC 52, which works over SSH but is never confirmed. It
// writes the sequence itself, because tcell would silently skip a terminal that it does not know to be like xterm.
func (b Clipboard) Send(screen tcell.Screen, text string) bool {
	if len(text) > maxOSC52 || Getenv(b.Environ, "TERM") == "linux" {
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

// Tmux loads text into a tmux buffer. tmux ignores a program's OSC 52 by default, but
// from version 3.2 the flag -w has it pass a buffer on to the terminal's clipboard.
func (b Clipboard) Tmux(ctx context.Context, text string) bool {
	return b.has("TMUX") && (b.run(ctx, text, "tmux", "load-buffer", "-w", "-") || b.run(ctx, text, "tmux", "load-buffer", "-"))
}

// Pipe gives text to the first clipboard program that takes it, and returns the program's name or "".
func (b Clipboard) Pipe(ctx context.Context, text string) string {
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

// run reports whether the command succeeded. It reads no output, since these programs leave a child behind that holds the text.
func (b Clipboard) run(ctx context.Context, text string, command ...string) bool {
	ctx, cancel := context.WithTimeout(ctx, clipboardTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdin, cmd.WaitDelay = b.Environ, strings.NewReader(text), clipboardTimeout
	return cmd.Run() == nil
}
