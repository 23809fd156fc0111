package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
)

// showDeliveries asks the host, since the transcript lacks those that a compaction has summarised.
func (c *controller) showDeliveries() {
	c.await("Listing the deliveries", func(ctx context.Context) (func(), error) {
		deliveries, err := c.host.Deliveries(ctx, c.session.ID())
		var items []item
		for _, d := range slices.Backward(deliveries) {
			var names []string
			for _, file := range d.Files {
				names = append(names, file.Name)
			}
			it := option(d.ID, d.Channel, "")
			files, text := strings.Join(names, ", "), inline(strings.TrimSpace(d.Text))
			if it.name = cmp.Or(files, text); files != "" && text != "" {
				it.name += " · " + text
			}
			items = append(items, it)
		}
		p := fixedPicker("Deliveries, the newest first", items)
		p.empty = "Nothing has been delivered in this session."
		p.actions = []action{{tcell.KeyEnter, "Enter to view in the browser", func(id string) {
			c.closeSheet()
			c.show(id)
		}}}
		return func() { c.pick(p) }, err
	})
}
