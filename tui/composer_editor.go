package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent/internal/config"
	"agent/tui/styled"
)

// mostEdited is more than a prompt may have, so that one which is too long can be cut down.
const mostEdited = 16 << 20

// editOutside has the user's editor change the draft. A run goes on meanwhile,
// and its events wait in the loop's mailbox.
func (c *controller) editOutside() {
	c.closeMenus()
	c.notices.message = nil
	editor := cmp.Or(getenv(c.options.Environ, "VISUAL"), getenv(c.options.Environ, "EDITOR"))
	if editor == "" {
		c.notices.say(styled.Yellow, `No editor is set: set VISUAL or EDITOR, to "vim" or "code --wait" for example.`)
		return
	}
	dir, err := os.MkdirTemp("", "agent-draft-")
	if !c.notices.report(err) {
		return
	}
	path, before, began := filepath.Join(dir, "draft.md"), c.composer.text, time.Now()
	if !c.notices.report(os.WriteFile(path, []byte(before), 0o600)) {
		_ = os.RemoveAll(dir)
		return
	}
	_, onTerminal := c.term.Tty()
	failure := c.loop.suspend(func() error { return runEditor(c.ctx, editor, path, c.options.Environ, onTerminal) })
	c.typed(time.Now()) // an approval that came meanwhile has not been seen

	text, err := readEdited(path)
	if err != nil {
		c.notices.report(fmt.Errorf("the draft is unchanged, since %s cannot be read: %w", path, err))
		return
	}
	_ = os.RemoveAll(dir) // what stays is private, and in the system's temporary folder
	if !strings.HasSuffix(before, "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	switch {
	case failure != nil && text != before && c.ctx.Err() == nil:
		c.composer.killed = text
		c.notices.say(styled.Red, fmt.Sprintf("%s failed (%v). The draft is unchanged; Ctrl+Y inserts what was saved.", editor, failure))
	case text != before:
		c.composer.set(text)
		c.edited()
		c.closeMenus()
	case failure != nil:
		c.notices.say(styled.Red, fmt.Sprintf("%s failed (%v). The draft is unchanged.", editor, failure))
	case time.Since(began) < time.Second:
		c.notices.say(styled.Yellow, editor+" returned at once. An editor with its own window needs a flag such as --wait.")
	}
}

func readEdited(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	return config.ReadText(file, mostEdited)
}
