package tui

import (
	"context"

	"agent/tui/styled"
)

func (c *controller) registerCommands() {
	c.commands.find = c.promptCommands
	c.commands.add(command{"help", "", "show the keys and commands", simply(c.showHelp)})
	c.commands.add(c.settingCommands()...)
	c.commands.add(c.sessionCommands()...)
	c.commands.add(
		command{"rewind", "", "go back to an earlier prompt, with a preview", c.showRewind},
		command{"diff", "", "show what the agent's tools have changed", simply(c.showChanges)},
	)
	c.commands.add(c.transcriptCommands()...)
	c.commands.add(
		command{"export", "[md|html] [FILE]", "write this session to a file", c.export},
		command{"deliveries", "", "list what was delivered, to view in the browser", simply(c.showDeliveries)},
		command{"permissions", "", "list the rules in force, and remove one", simply(c.showPermissions)},
		command{"tasks", "", "list subagents and background jobs", simply(c.showTasks)},
		command{"mcp", "", "list MCP servers, and restart one", simply(c.showServers)},
		command{"compact", "", "summarise the conversation, to free context", simply(c.compact)},
		command{"companion", "", "open this session in the browser", simply(func() { c.show("") })},
		command{"quit", "", "leave; `agent -c` continues", simply(c.quit)},
	)
}

// show asks the companion off the event loop, since it may start a browser.
func (c *controller) show(deliveryID string) {
	if c.showing {
		return
	}
	c.showing = true
	c.spawn(func(context.Context) {
		lines, err := c.companion.Show(c.session.ID(), deliveryID)
		c.post(func() {
			c.showing = false
			c.notices.replace(styled.Dim, lines)
			c.notices.report(err)
		})
	})
}

// quit asks first if that would interrupt work that is not on the screen.
func (c *controller) quit() {
	unseen := c.host.Unseen()
	if len(unseen) == 0 {
		c.loop.stop(nil)
		return
	}
	body := paragraph("Quitting interrupts what is still working in the background:")
	for _, s := range unseen {
		body = append(body, marked("● ", styled.Cyan, inline(s.Title), styled.Bold)...)
	}
	c.confirm("Quit?", body, outcome{"Interrupt and quit", func() { c.loop.stop(nil) }})
}
