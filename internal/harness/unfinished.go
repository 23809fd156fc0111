package harness

import (
	"fmt"
	"slices"
	"strings"

	"agent/internal/tool/repair"
	"agent/internal/transcript"
)

// maxReprompts is how often in a row the model is asked again after an unfinished reply.
const maxReprompts = 3

// unfinished describes why a reply is neither an answer nor a complete set of calls.
type unfinished struct {
	code transcript.ErrorCode
	// problem and advice are for the user, and reprompt for the model.
	problem, advice, reprompt string
}

const (
	raiseOutputLimit = "raise max_output in the config, lower the effort, or ask for less at once"
	// The server's chat template has told the model how to mark a call. We
	// do not know that format, so we refer to it.
	useCallFormat = "[Nothing ran: you wrote a tool_call as plain text. If it was not just an example, make a real tool_call now, " +
		"in exactly the format that your instructions give, with any XML tags around it.]"
)

var (
	cutText = unfinished{
		transcript.TruncatedError, "the reply was cut off at the model's output limit", raiseOutputLimit,
		"[Your reply was cut off at the output limit. Continue from exactly where it stopped, and repeat nothing.]",
	}
	cutReasoning = unfinished{
		transcript.TruncatedError, "the model reached its output limit before it began to answer", raiseOutputLimit,
		"[You reached the output limit before you began to answer. Think less, and answer or call a tool now.]",
	}
	// cutCall has no reprompt, because the call's own result tells the model what to do.
	cutCall = unfinished{transcript.TruncatedError, "a call was cut off at the model's output limit", raiseOutputLimit, ""}
	noText  = unfinished{
		transcript.EmptyError, "the model's reply was empty", "reword the request, or use another model",
		"[Your reply was empty. If work remains, call a tool. Otherwise give the user your answer.]",
	}
	markedCall = unfinished{
		transcript.EmptyError, "the model wrote a tool call as text, so nothing ran", "check that the server parses this model's tool calls, or use another model",
		"[Nothing ran: your tool call arrived as plain text. Make it again as a real call, through function calling, with the tool's name " +
			"and its arguments as one valid JSON object. If it was only an example, quote it in backticks.]",
	}
	bareCall = unfinished{transcript.EmptyError, markedCall.problem, markedCall.advice, useCallFormat}
	// A reply that describes a call may be a real answer, so the model is asked about it only once in a run.
	describedCall = unfinished{transcript.EmptyError, "the model described a tool call and did not make it", markedCall.advice, useCallFormat}
)

// whyUnfinished returns nil for a finished reply. text is the reply's text, joined to that of any cut-off
// replies that it continues.
func (r *run) whyUnfinished(reply transcript.Assistant, text string) *unfinished {
	blank := strings.TrimSpace(reply.Text) == ""
	switch {
	case reply.Truncated && len(reply.Calls) > 0:
		return &cutCall
	case reply.Truncated && blank:
		return &cutReasoning
	case reply.Truncated:
		return &cutText
	case len(reply.Calls) > 0:
		return nil
	case blank:
		return &noText
	case len(r.tools) == 0, r.isOutput(text):
		return nil
	case repair.MarkedCall(text, r.toolNames()):
		return &markedCall
	case repair.BareCall(text, r.toolNames()):
		return &bareCall
	case !r.askedAboutDescribedCall && r.describesNewCall(text):
		r.askedAboutDescribedCall = true
		return &describedCall
	}
	return nil
}

// describesNewCall reports whether text describes a call of a tool that this run has not used. Used tools
// do not count, since models report finished work in the same words.
func (r *run) describesNewCall(text string) bool {
	return slices.ContainsFunc(repair.DescribedCalls(text, r.toolNames()), func(name string) bool {
		return !slices.ContainsFunc(r.history.events, func(e transcript.Event) bool {
			result, ok := e.Body.(transcript.ToolResult)
			return ok && e.Seq > r.Start.Seq && result.Tool == name && result.State == transcript.CallOK
		})
	})
}

// reprompt asks the model to try again. It ends the run instead once inARow exceeds maxReprompts.
func (r *run) reprompt(why *unfinished, inARow int) error {
	if inARow > maxReprompts {
		return transcript.WithCode(why.code, fmt.Errorf("%s (tried %d times): %s", why.problem, inARow, why.advice))
	}
	text := fmt.Sprintf("%s%s. Asking again (%d of %d).", strings.ToUpper(why.problem[:1]), why.problem[1:], inARow+1, maxReprompts+1)
	return r.commit(transcript.Notice{Text: text, ForModel: why.reprompt})
}

// joinedText accumulates an answer that was cut off at the output limit and continued in later replies.
type joinedText struct {
	text string
	cut  bool
}

// add takes the next reply, and returns the text so far.
func (j *joinedText) add(reply transcript.Assistant) string {
	if !j.cut {
		j.text = ""
	}
	j.text += reply.Text
	j.cut = len(reply.Calls) == 0 && (reply.Truncated || j.cut && strings.TrimSpace(reply.Text) == "")
	return j.text
}
