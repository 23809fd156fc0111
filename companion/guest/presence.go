package guest

import (
	"net/http"

	"agent/internal/session"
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

// leave is called when a browser has moved out of a conversation. If no other browser is in it, leave tells the
// session so and closes its open questions, so that no run keeps waiting. The caller holds the conversation's lock.
func (s *server) leave(r *http.Request, conversation string) {
	var empty bool
	s.warn(s.file.View(func(tx *store.GuestTx) { empty = hasFrames(tx, conversation) && !hasVisitor(tx, conversation) }))
	if !empty {
		return
	}
	ctx, cancel := detachedContext(r)
	defer cancel()
	tell := func(id string, command session.Command) {
		// The session may have been purged, and a question may just have closed.
		err := session.Do(ctx, s.options.Host.Session(id), command)
		if err != nil && !session.Is(err, session.NotFound) && session.Explain(err).Code != session.Conflict {
			s.warn(err)
		}
	}
	tell(s.options.Store.ConversationID(Name, conversation), session.Note{Text: "The visitor has left this conversation."})
	for _, q := range s.questions.in(conversation) {
		tell(q.Session, session.Answer{QuestionID: q.ID, Channel: Name, Left: true})
	}
}
