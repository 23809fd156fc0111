package guest

import (
	"net/http"

	"agent/internal/host"
	"agent/internal/wire"
	"agent/store"
)

// hasVisitor reports whether a browser is in a conversation, or an unused invite leads to it.
func hasVisitor(tx *store.GuestTx, conversation string) bool {
	for _, table := range []store.Table[store.Visit]{tx.Pairs(), tx.Visits()} {
		for v := range table.All() {
			if v.Conversation() == conversation {
				return true
			}
		}
	}
	return false
}

// trashed reports whether the owner has closed a conversation, by trashing its session.
func (c *Chat) trashed(conversation string) bool {
	info, _ := c.options.Store.Info(c.options.Store.ConversationID(Name, conversation)) // a missing session is not in the trash
	return info.Trashed
}

// leave follows a browser's move out of a conversation. If no other is in it, its session
// is told so, and no run goes on waiting for an answer there. The caller has the floor.
func (d *doors) leave(r *http.Request, conversation string) {
	var deserted bool
	d.warn(d.file.View(func(tx *store.GuestTx) { deserted = hasFrames(tx, conversation) && !hasVisitor(tx, conversation) }))
	if !deserted {
		return
	}
	ctx, cancel := steady(r)
	defer cancel()
	session := d.options.Store.ConversationID(Name, conversation)
	results := []error{d.options.Host.Note(ctx, session, wire.Note{Text: "The visitor has left this conversation."})}
	for _, q := range d.questions.in(conversation) {
		results = append(results, d.options.Host.Answer(ctx, q.Session, wire.Reply{QuestionID: q.ID, Channel: Name, Left: true}))
	}
	for _, err := range results {
		// The session may have been purged, and a question may just have closed.
		if err != nil && host.Explain(err).Code != wire.NotFound && host.Explain(err).Code != wire.Conflict {
			d.warn(err)
		}
	}
}
