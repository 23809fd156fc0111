package tui

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"agent/tui/styled"
)

type command struct {
	name, does string
	run        func(*controller)
}

// commands is the one list of slash commands, from which /help is made too.
func commands() []command {
	return []command{
		{"help", "show these keys and commands", func(c *controller) { c.notices.message = helpRows() }},
		{"compact", "summarise the conversation, to free the model's context", (*controller).compact},
		{"companion", "open this session in the browser", func(c *controller) { c.show("") }},
		{"quit", "leave; `agent -c` continues", (*controller).quit},
	}
}

// commandName does not match a path such as /etc/hosts.
var commandName = regexp.MustCompile(`^/([A-Za-z][\w-]*)(?:\s*$|\s+(\S))`)

// parseCommand returns the command that text calls, or nil if it is a message.
func parseCommand(text string) (*command, error) {
	match := commandName.FindStringSubmatch(text)
	if match == nil {
		return nil, nil
	}
	for _, command := range commands() {
		if command.name != match[1] {
			continue
		}
		if match[2] != "" {
			return nil, fmt.Errorf("/%s takes nothing after it", command.name)
		}
		return &command, nil
	}
	return nil, fmt.Errorf("/%.40s is not a command: see /help, or put a space first to send it", match[1])
}

// compaction is a /compact in progress.
type compaction struct {
	began  time.Time
	cancel context.CancelFunc
}

func (c *controller) compact() {
	if c.compaction != nil {
		return
	}
	ctx, cancel := context.WithCancel(c.loop.ctx)
	c.compaction = &compaction{time.Now(), cancel}
	c.loop.spawn(func(context.Context) {
		defer cancel()
		err := c.session.Compact(ctx)
		cancelled := err != nil && ctx.Err() != nil
		c.loop.post(func() {
			if c.compaction = nil; cancelled {
				c.notices.say(styled.Dim, "Compaction cancelled; the conversation is as it was.")
			} else if c.notices.report(err) {
				c.notices.say(styled.Dim, "Compacted.")
			}
		})
	})
}

// show asks the companion off the event loop, since it may start a browser.
func (c *controller) show(deliveryID string) {
	if c.showing {
		return
	}
	c.showing = true
	c.loop.spawn(func(context.Context) {
		lines, err := c.companion.Show(c.session.ID(), deliveryID)
		c.loop.post(func() {
			c.showing = false
			c.notices.replace(styled.Dim, lines)
			c.notices.report(err)
		})
	})
}

func (c *controller) quit() { c.loop.stop(nil) }
