// Package demo provides the scripted model behind `agent --demo`, which needs no key and no network. It
// also writes the sample project that the demo works in, and renders the chart and the sound that the demo
// delivers.
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"agent/assets"
	"agent/internal/model"
	"agent/internal/transcript"
)

// Prompt is the request that the script answers.
const Prompt = "Plot the timings in bench.csv and show me"

const (
	wordPause = 16 * time.Millisecond
	sendTool  = "channel_send"
)

// script is the demo's model. It keeps no state: it works out the next step from the messages of each
// request.
type script struct {
	Later, Again, Stopped string
	Steps                 []step
}

type step struct {
	Text      string
	Tool      string
	Arguments map[string]any
}

// New returns the scripted model.
func New() model.Model {
	var s script
	if err := toml.Unmarshal([]byte(assets.DemoScript), &s); err != nil {
		panic(err)
	}
	return s
}

// Workspace writes the sample project into dir. It overwrites nothing.
func Workspace(dir string) error {
	if err := os.CopyFS(dir, assets.DemoProject()); err != nil {
		return fmt.Errorf("cannot write the demo's project: %w", err)
	}
	return nil
}

func (s script) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	next := s.next(req.Messages)
	for word := range strings.SplitAfterSeq(next.Text, " ") {
		select {
		case <-time.After(wordPause):
			onDelta(transcript.Delta{Text: word})
		case <-ctx.Done():
			return model.Reply{}, ctx.Err()
		}
	}
	reply := model.Reply{Text: next.Text}
	if next.Tool != "" {
		arguments, err := json.Marshal(next.Arguments)
		if err != nil {
			return model.Reply{}, err
		}
		reply.Calls = []transcript.Call{{ID: fmt.Sprint("demo_", len(req.Messages)), Name: next.Tool, Arguments: arguments}}
	}
	return reply, nil
}

func (s script) next(messages []model.Message) step {
	var (
		prompts, done int // done counts the successful calls since the last prompt.
		tool          string
		delivered     bool
		last          model.Message
	)
	for _, last = range messages {
		switch {
		case last.Role == model.User:
			prompts, done = prompts+1, 0
		case len(last.Calls) > 0:
			tool = last.Calls[0].Name
		case last.Role == model.ToolResult && !last.Failed:
			done++
			delivered = delivered || tool == sendTool
		}
	}
	switch {
	case last.Failed:
		reason := strings.ReplaceAll(strings.TrimSpace(last.Text), "\n", "\n> ")
		return step{Text: strings.NewReplacer("TOOL", tool, "REASON", reason).Replace(s.Stopped)}
	case delivered && done == 0, done >= len(s.Steps):
		return step{Text: s.Later}
	case prompts > 1 && done == 0:
		first := s.Steps[0]
		first.Text = s.Again + " " + first.Text
		return first
	}
	return s.Steps[done]
}
