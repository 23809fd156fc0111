package harness

import (
	"context"
	"fmt"
	"strings"

	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/transcript"
)

// maxReviewBytes limits the diff that /review sends, however large the context window is.
const maxReviewBytes = 256 << 10

// reviewNote returns the changes that a /review is about, and nothing for any other message.
// The model gets them this way because it may have no way to run git while it can only read.
func (r *run) reviewNote(ctx context.Context, message transcript.User) transcript.Notice {
	if !message.IsReview() {
		return transcript.Notice{}
	}
	r.measureWindow(ctx)
	title, changes, err := project.Review{
		Workspace: r.Workspace, Environ: r.Environ, Arguments: strings.TrimPrefix(message.Typed(), "/review"),
		MaxBytes: min(r.window*mentionShare/100*bytesPerToken, maxReviewBytes),
		Withheld: func(path string) bool {
			return r.env.Policy.Withholds(policy.Access{Tool: "read", Subject: path, Workspace: r.Workspace})
		},
	}.Changes(ctx)
	var text string
	switch {
	case err != nil:
		text = fmt.Sprintf("There is no diff to review: %v.", err)
	case changes == "":
		text = fmt.Sprintf("Looked for %s, and found none.", title)
	default:
		return transcript.Notice{Text: "Reviewing " + title + ".", ForModel: "[For review, " + title + ":]\n" + changes}
	}
	return transcript.Notice{Text: text, ForModel: "[" + text + "]"}
}
