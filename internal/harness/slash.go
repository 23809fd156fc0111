package harness

import (
	"cmp"
	"context"
	"encoding/json"

	"agent/internal/transcript"
)

// runSlashCommands runs each !`command` of a slash command's file, whose output then follows the message.
// Its author may be a stranger, so each is judged as a call of the model's is. slash may be nil.
func (r *run) runSlashCommands(ctx context.Context, slash *transcript.Slash) error {
	if slash == nil {
		return nil
	}
	for _, command := range slash.Shell {
		arguments, _ := transcript.JSON(map[string]string{"command": command}) // Strings always marshal.
		call := r.withDisplay(transcript.Call{Name: "shell", Arguments: arguments})
		recorded, err := r.Session.Append(transcript.Assistant{Calls: []transcript.Call{call}, ByUser: true, OfSlash: true})
		if err == nil {
			err = r.runCall(ctx, newToolCall(call, transcript.Anchor{Seq: recorded.Seq}))
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// outputHeading says which of a slash command's commands an output is from. It is empty for a command that the user typed.
func outputHeading(reply transcript.Assistant) string {
	var arguments struct{ Command string }
	if !reply.OfSlash || len(reply.Calls) == 0 || json.Unmarshal(reply.Calls[0].Arguments, &arguments) != nil {
		return ""
	}
	return "What came of running `" + arguments.Command + "`:\n"
}
