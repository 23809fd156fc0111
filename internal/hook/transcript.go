package hook

import (
	"fmt"

	"agent/internal/transcript"
)

// Transcript returns a conversation as JSON lines, in the shape of Claude Code's transcripts.
// summary stands for what came before the events, and may be empty.
func Transcript(sessionID, workspace, summary string, events []transcript.Event) (lines []byte) {
	add := func(e transcript.Event, role string, message object) {
		message["role"] = role
		line := object{"type": role, "message": message, "sessionId": sessionID, "cwd": workspace, "timestamp": e.Time, "uuid": fmt.Sprint(sessionID, "-", e.Seq)}
		lines = append(append(lines, encode(line)...), '\n')
	}
	if summary != "" {
		add(transcript.Event{}, "user", object{"content": summary})
	}
	callIDs := map[transcript.Anchor]string{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			add(e, "user", object{"content": body.Text})
		case transcript.Assistant:
			content := []object{}
			if body.Text != "" {
				content = append(content, object{"type": "text", "text": body.Text})
			}
			for position, call := range body.Calls {
				callIDs[transcript.Anchor{Seq: e.Seq, Position: position}] = call.ID
				content = append(content, toolUse(call, workspace))
			}
			usage := object{"input_tokens": body.Usage.InputTokens, "output_tokens": body.Usage.OutputTokens}
			add(e, "assistant", object{"model": body.Model, "content": content, "usage": usage})
		case transcript.ToolResult:
			result := object{"type": "tool_result", "tool_use_id": callIDs[body.Anchor], "content": body.Text, "is_error": body.State != transcript.CallOK}
			add(e, "user", object{"content": []object{result}})
		}
	}
	return lines
}

func toolUse(call transcript.Call, workspace string) object {
	t, known := claudeToolFor(call.Name)
	input := decodeObject(call.Arguments)
	if known {
		input = t.translate(call.Name, input)
	}
	if path, ok := input["file_path"].(string); ok && known {
		input["file_path"] = absolute(workspace, path)
	}
	return object{"type": "tool_use", "id": call.ID, "name": t.names[0], "input": input}
}
