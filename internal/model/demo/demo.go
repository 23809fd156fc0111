// Package demo provides the scripted model behind `agent --demo`, which needs no key and no network. It
// also writes the sample project that the demo works in, and renders the files that the demo delivers.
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
	wordPause = 14 * time.Millisecond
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

// next returns the step that follows the messages. A new prompt starts again after the last delivery, so
// that the files of the next one are made afresh.
func (s script) next(messages []model.Message) step {
	var (
		prompts int
		// done counts the steps that are done, and delivered counts those up to the last delivery.
		done, delivered int
		tool            string
		last            model.Message
	)
	for _, last = range messages {
		switch {
		case last.Role == model.User:
			prompts, done = prompts+1, delivered
		case len(last.Calls) > 0:
			tool = last.Calls[0].Name
		case last.Role == model.ToolResult && !last.Failed:
			done++
			if tool == sendTool {
				delivered = done
			}
		}
	}
	closing := len(s.Steps) - 1
	switch {
	case last.Failed:
		reason := strings.ReplaceAll(strings.TrimSpace(last.Text), "\n", "\n> ")
		return step{Text: strings.NewReplacer("TOOL", tool, "REASON", reason).Replace(s.Stopped)}
	case done > closing, done == closing && last.Role == model.User:
		return step{Text: s.Later}
	case prompts > 1 && last.Role == model.User:
		first := s.Steps[done]
		first.Text = s.Again + " " + first.Text
		return first
	}
	return s.Steps[done]
}
