package composer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent/tui/edit"
	"agent/tui/styled"
)

// openEditor lets the user change the draft in their own editor. It blocks the event
// loop until the editor exits. A run goes on meanwhile, and is drawn afterwards.
func (c *Composer) openEditor() {
	c.closeMenus()
	c.notices.ClearMessage()
	editor := c.options.Editor
	if editor == "" {
		c.notices.Say(styled.Yellow, `No editor is set: set VISUAL or EDITOR, to "vim" or "code --wait" for example.`)
		return
	}
	dir, err := os.MkdirTemp("", "agent-draft-")
	if !c.notices.Report(err) {
		return
	}
	path, before, began := filepath.Join(dir, "draft.md"), c.Text(), time.Now()
	if !c.notices.Report(os.WriteFile(path, []byte(before), 0o600)) {
		_ = os.RemoveAll(dir)
		return
	}
	failure := c.options.Suspend(func() error {
		return runEditor(c.options.Context, editor, path, c.options.Environ, c.options.OnTerminal)
	})
	c.send(Typed{time.Now()}) // so that the next key cannot answer an approval that the user has not seen yet

	text, err := c.readEdited(path)
	if err != nil {
		c.notices.Report(fmt.Errorf("the draft is unchanged, since %s cannot be read: %w", path, err))
		return
	}
	_ = os.RemoveAll(dir) // if this fails, only a private folder is left in the system's temporary folder
	if !strings.HasSuffix(before, "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	switch {
	case failure != nil && text != before && c.options.Context.Err() == nil:
		c.draft.Killed = text
		c.notices.Say(styled.Red, fmt.Sprintf("%s failed (%v). The draft is unchanged; Ctrl+Y inserts what was saved.", editor, failure))
	case text != before:
		c.draft.Set(text)
		c.edited()
		c.closeMenus()
	case failure != nil:
		c.notices.Say(styled.Red, fmt.Sprintf("%s failed (%v). The draft is unchanged.", editor, failure))
	case time.Since(began) < time.Second:
		c.notices.Say(styled.Yellow, editor+" returned at once. An editor with its own window needs a flag such as --wait.")
	}
}

func (c *Composer) readEdited(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	return c.options.ReadText(file, edit.MaxSize)
}
