package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// The limits on the running time and the output of an Agent's Command.
const (
	commandTimeout = time.Minute
	maxCommandText = 64 << 10
)

// commandInput is the JSON on a Command's stdin.
type commandInput struct {
	Channel      string `json:"channel"`
	Conversation string `json:"conversation"`
	Session      string `json:"session_id"`
	Message      string `json:"message_id"`
	Text         string `json:"text"`
	// Params is left out when there are none.
	Params map[string]string `json:"params,omitempty"`
}

// answerByCommand runs the Agent's Command, and records what it prints as the reply.
func (r *run) answerByCommand(ctx context.Context) error {
	from, message := r.Scope.Conversation, r.Start.Body.(transcript.User)
	input, _ := transcript.JSON(commandInput{from.Connector, from.Conversation, r.Session.ID(), message.ID, message.Text, r.Params}) // Strings always marshal.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("it took more than %s", commandTimeout))
	defer cancel()
	stdout := &cappedBuffer{full: func() { stop(fmt.Errorf("it printed more than %s", media.Size(maxCommandText))) }}

	// The program's stderr is dropped: it may repeat the link parameters, which must never be recorded.
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Workspace, r.Environ, time.Second
	cmd.Stdin, cmd.Stdout = bytes.NewReader(append(input, '\n')), stdout
	kill, err := tool.StartGroup(cmd)
	if err == nil {
		err = cmd.Wait()
		kill()
	}
	if errors.Is(err, exec.ErrWaitDelay) { // The program succeeded, but left a child running.
		err = nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return transcript.WithCode(transcript.ProviderError, fmt.Errorf("the command %s failed: %w", r.Command[0], err))
	}
	text, err := config.ReadText(&stdout.data, 2*maxCommandText)
	if errors.Is(err, config.ErrNotUTF8) {
		err = r.notify("The reply of %s lacks some characters: have it print UTF-8", r.Command[0])
	}
	if err != nil {
		return err
	}
	return r.commit(transcript.Assistant{Text: strings.TrimSpace(text)})
}

// cappedBuffer collects output. It drops a write that would take it past maxCommandText, and calls full.
type cappedBuffer struct {
	data bytes.Buffer
	full func()
}

func (c *cappedBuffer) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > maxCommandText {
		c.full()
		return len(p), nil
	}
	return c.data.Write(p)
}
