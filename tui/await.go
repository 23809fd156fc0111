package tui

import (
	"context"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// slowWork is how long a wait goes unmentioned.
const slowWork = 200 * time.Millisecond

// waiting stands in for a controller whose next screen is being prepared. It keeps
// what is typed for that screen, so that a message never goes to the session before.
type waiting struct {
	*controller
	giveUp context.CancelFunc
	ahead  []typedAhead
}

// typedAhead is a key or, without one, a paste.
type typedAhead struct {
	key    *tcell.EventKey
	pasted string
}

func (w *waiting) paste(text string) { w.ahead = append(w.ahead, typedAhead{pasted: text}) }

func (w *waiting) key(key *tcell.EventKey) {
	w.ahead = append(w.ahead, typedAhead{key: key})
	if givesUp(key) {
		w.giveUp()
	}
}

func givesUp(key *tcell.EventKey) bool {
	return key.Key() == tcell.KeyEsc || key.Key() == tcell.KeyCtrlC
}

// await runs work off the event loop, and then on it the function that work has
// returned, or else reports its error. Keys wait for that.
func (c *controller) await(doing string, work func(context.Context) (then func(), err error)) {
	ctx, giveUp := context.WithCancel(c.ctx)
	w := &waiting{controller: c, giveUp: giveUp}
	c.loop.handler = w
	c.spawn(func(context.Context) {
		defer giveUp()
		slow := time.AfterFunc(slowWork, func() {
			c.post(func() {
				if c.loop.handler == w {
					c.notices.say(styled.Dim, doing+"…")
				}
			})
		})
		then, err := work(ctx)
		slow.Stop()
		givenUp := err != nil && ctx.Err() != nil
		c.post(func() {
			if c.loop.handler, c.notices.message = c, nil; err == nil {
				then()
			}
			if w.replay(err != nil); !givenUp {
				c.notices.report(err)
			}
		})
	})
}

// replay hands over what was typed. After a failure, that is kept and not sent.
func (w *waiting) replay(failed bool) {
	for _, typed := range w.ahead {
		switch {
		case typed.key == nil:
			w.loop.handler.paste(typed.pasted)
		case givesUp(typed.key) && w.ctx.Err() != nil: // too late, and not meant to interrupt the next session
		case !failed || typed.key.Key() == tcell.KeyRune:
			w.loop.handler.key(typed.key)
		}
	}
}
