package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// The comments are a file beside the journal, so any process handles them itself.
func init() { handleUnopened(reference.updateComments) }

// maxGoneComments is how many removed or sent comments are remembered, to ignore a late repeat of one.
const maxGoneComments = 2000

func (r reference) updateComments(ctx context.Context, command session.UpdateComments) ([]session.Comment, error) {
	r.host.comments.Lock()
	defer r.host.comments.Unlock()
	st := r.workspace().Store
	comments, err := st.Comments(r.id)
	if err == nil {
		err = r.dropSentComments(ctx, &comments)
	}
	if err != nil || len(command.Add)+len(command.Remove)+len(command.Send) == 0 {
		return comments.Unsent, err
	}

	for _, comment := range command.Add {
		if err := checkComment(comment); err != nil {
			return nil, err
		}
		known := slices.ContainsFunc(comments.Unsent, func(c session.Comment) bool { return c.ID == comment.ID })
		if !known && !slices.Contains(comments.Gone, comment.ID) {
			comments.Unsent = append(comments.Unsent, comment)
		}
	}
	dropComments(&comments, command.Remove)
	if len(commentsMessage(comments.Unsent)) > session.MaxPrompt {
		return nil, session.Errorf(session.TooLarge, "the comments and their code come to more than %s: send or remove some first", media.Size(session.MaxPrompt))
	}

	chosen := slices.DeleteFunc(slices.Clone(comments.Unsent), func(c session.Comment) bool { return !slices.Contains(command.Send, c.ID) })
	if len(chosen) == 0 {
		return comments.Unsent, st.SaveComments(r.id, comments)
	}
	// The key is on disk before the message is, so that after a crash the journal says whether the comments were sent.
	earlier := comments.Sending
	comments.Key, comments.Sending = cmp.Or(comments.Key, transcript.NewID()), nil
	for _, comment := range chosen {
		comments.Sending = append(comments.Sending, comment.ID)
	}
	if err := st.SaveComments(r.id, comments); err != nil {
		return nil, err
	}
	err = session.Do(ctx, r, session.Submit{Text: commentsMessage(chosen), Key: comments.Key, Source: command.Source})
	if session.Is(err, session.Conflict) { // An earlier attempt may have arrived late, and used the key.
		comments.Sending = earlier
		err = errors.Join(err, st.SaveComments(r.id, comments))
	}
	err = errors.Join(err, r.dropSentComments(ctx, &comments))
	return comments.Unsent, err
}

// dropSentComments takes out the comments that were being sent, if the session has their message.
func (r reference) dropSentComments(ctx context.Context, comments *store.Comments) error {
	if comments.Key == "" {
		return nil
	}
	sent, err := session.Call(ctx, r, session.ReadSent{Key: comments.Key})
	if err != nil || sent == nil {
		return err
	}
	dropComments(comments, comments.Sending)
	comments.Key, comments.Sending = "", nil
	return r.workspace().Store.SaveComments(r.id, *comments)
}

func dropComments(comments *store.Comments, ids []string) {
	comments.Unsent = slices.DeleteFunc(comments.Unsent, func(c session.Comment) bool { return slices.Contains(ids, c.ID) })
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return len(id) > session.MaxKey })
	comments.Gone = append(comments.Gone, ids...)
	comments.Gone = comments.Gone[max(len(comments.Gone)-maxGoneComments, 0):]
}

func checkComment(c session.Comment) error {
	switch {
	case c.ID == "" || len(c.ID) > session.MaxKey || len(c.Turn) > session.MaxKey:
		return session.Errorf(session.BadRequest, "a comment needs an ID of 1 to %d bytes", session.MaxKey)
	case c.Path == "" || c.Side != "old" && c.Side != "new" || c.First < 1 || c.Last < c.First:
		return session.Errorf(session.BadRequest, `a comment needs a path, the side "old" or "new", and its first and last line`)
	case strings.TrimSpace(c.Text) == "":
		return session.Errorf(session.BadRequest, "a comment needs some text")
	}
	return nil
}

// commentsMessage words comments for the model, in the order of their files and lines.
func commentsMessage(comments []session.Comment) string {
	var message strings.Builder
	message.WriteString("My comments on your changes. The lines are quoted and numbered as in the diff that I read.")
	byPlace := func(a, b session.Comment) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.First-b.First) }
	for _, c := range slices.SortedStableFunc(slices.Values(comments), byPlace) {
		fmt.Fprintf(&message, "\n\n%s:%d", transcript.Line(c.Path), c.First)
		if c.Last > c.First {
			fmt.Fprintf(&message, "-%d", c.Last)
		}
		if c.Side == "old" {
			message.WriteString(" (old side, before the change)")
		}
		for line := range strings.SplitSeq(c.Code, "\n") {
			message.WriteString("\n> " + line)
		}
		message.WriteString("\n" + strings.TrimSpace(c.Text))
	}
	return message.String()
}
