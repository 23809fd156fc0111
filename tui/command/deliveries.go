package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/tui/sheet"
	"agent/tui/styled"
	pane "agent/tui/transcript"
)

// showDeliveries runs /deliveries. It asks the session, because the fold lacks deliveries from before a compaction.
func (e *Env) showDeliveries() {
	e.Scope.Await("Listing the deliveries", func(ctx context.Context) (func(), error) {
		deliveries, err := session.Call(ctx, e.Session, session.ReadDeliveries{})
		p := &sheet.Picker{Name: "Deliveries, the newest first", Empty: "Nothing has been delivered in this session."}
		for _, d := range slices.Backward(deliveries) {
			var names []string
			for _, file := range d.Files {
				names = append(names, file.Name)
			}
			it := option(d.ID, d.Channel, "")
			files, text := strings.Join(names, ", "), styled.Inline(strings.TrimSpace(d.Text))
			it.Name = cmp.Or(files, text)
			if files != "" && text != "" {
				it.Name += " · " + text
			}
			p.Items = append(p.Items, it)
		}
		return func() {
			e.Sheets.Pick(p, "Enter to view in the browser", func(id string) {
				e.Sheets.Close()
				e.Send(pane.Show{DeliveryID: id})
			})
		}, err
	})
}
