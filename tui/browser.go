package tui

import (
	"context"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// browser makes requests of the companion, off the event loop because they may start a browser.
type browser struct {
	*components
	// pending is true during a request. Further requests are ignored until it ends.
	pending bool
}

func (b *browser) request(ask func() ([]string, error), done func(lines []string, err error)) {
	if b.pending {
		return
	}
	b.pending = true
	b.scope.Async(func(context.Context) func() {
		lines, err := ask()
		return func() {
			b.pending = false
			done(lines, err)
		}
	})
}

// show brings a delivery or, for "", the session into view.
func (b *browser) show(deliveryID string) {
	b.request(func() ([]string, error) { return b.options.Companion.Show(b.session.ID(), deliveryID) }, func(lines []string, err error) {
		b.notices.Replace(styled.Dim, lines)
		b.notices.Report(err)
	})
}

// OpenLink implements prompt.Responder.
func (b *browser) OpenLink(q transcript.Question, done func(lines []string, err error)) {
	b.request(func() ([]string, error) { return b.options.Companion.OpenQuestion(q) }, done)
}
