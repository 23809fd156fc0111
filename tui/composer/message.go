package composer

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// The messages that a composer sends to its owner.
type (
	// Typed says that a key or a paste went to the composer.
	Typed struct{ At time.Time }
	// MenuClosed says that Esc has closed a menu.
	MenuClosed struct{ At time.Time }
	// Sent says that the session has taken a message.
	Sent struct{}
	// Notice replaces the notice on the screen.
	Notice struct {
		Style tcell.Style
		Text  string
	}
	// Warning adds a line to the notice on the screen.
	Warning struct{ Text string }
	// ClearNotice removes the notice on the screen.
	ClearNotice struct{}
	// BadCommand says that Options.Parse has refused the draft.
	BadCommand struct {
		Text string
		Err  error
	}
)

// succeeded shows err, if there is one, and reports whether it is nil.
func (c *Composer) succeeded(err error) bool {
	if err != nil {
		c.send(Notice{styled.Red, err.Error()})
	}
	return err == nil
}
