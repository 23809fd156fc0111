package demo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agent/internal/model"
	"agent/internal/transcript"
)

var everyTool = []string{"read", "shell", "channel_send", "read", "write", "shell", "channel_send"}

// never is a step at which no run fails.
const never = -1

// session plays the harness's part.
type session struct {
	t        *testing.T
	messages []model.Message
}

// run sends a prompt and answers each call, with a failure for the call numbered
// failing. It returns the tools that were called and all that was said.
func (s *session) run(failing int) (tools []string, said string) {
	s.t.Helper()
	s.messages = append(s.messages, model.Message{Role: model.User, Text: Prompt})
	for {
		var streamed string
		reply, err := New().Stream(s.t.Context(), model.Request{Messages: s.messages}, func(d transcript.Delta) { streamed += d.Text })
		if err != nil || streamed != reply.Text {
			s.t.Fatalf("streamed %q, then got %q, %v", streamed, reply.Text, err)
		}
		said += reply.Text
		s.messages = append(s.messages, model.Message{Role: model.Assistant, Text: reply.Text, Calls: reply.Calls})
		if len(reply.Calls) == 0 {
			return tools, said
		}
		call := reply.Calls[0]
		tools = append(tools, call.Name)
		s.messages = append(s.messages, model.Message{Role: model.ToolResult, CallID: call.ID, Text: "the result", Failed: len(tools)-1 == failing})
	}
}

func TestPlaysOnceAndQuickly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := session{t: t}, time.Now()
		if tools, said := s.run(never); !slices.Equal(tools, everyTool) || !strings.Contains(said, "Ctrl+O") {
			t.Errorf("called %q and said %q", tools, said)
		}
		if took := time.Since(start); took > 3*time.Second {
			t.Errorf("took %v", took)
		}
		if tools, said := s.run(never); len(tools) > 0 || !strings.Contains(said, "I am a script") || !strings.Contains(said, "AGENT_MODEL") {
			t.Errorf("a later prompt called %q and said %q", tools, said)
		}
	})
}

func TestStopsAtAFailureAndTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for i, failing := range everyTool {
			s := session{t: t}
			tools, said := s.run(i)
			if !slices.Equal(tools, everyTool[:i+1]) || !strings.Contains(said, "`"+failing+"` did not go through:\n\n> the result") || strings.Contains(said, "Ctrl+O") {
				t.Errorf("called %q and said %q", tools, said)
			}
			undelivered := everyTool[slices.Index(everyTool[:i], sendTool)+1:]
			if tools, said := s.run(never); !slices.Equal(tools, undelivered) || !strings.HasPrefix(said, "I am a script") {
				t.Errorf("after %s failed, called %q and said %q", failing, tools, said)
			}
		}
	})
}

func TestCanBeInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := New().Stream(ctx, model.Request{}, func(transcript.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheClosingTableIsTrue(t *testing.T) {
	timings, err := readTimings(filepath.Join(project(t), "bench.csv"))
	if err != nil {
		t.Fatal(err)
	}
	steps := New().(script).Steps
	closing := steps[len(steps)-1].Text
	found, total := 0, 0.0
	for _, row := range timings {
		found += strings.Count(closing, fmt.Sprintf("| %s | %v ms | %v ms | %s | %s |", row.name, row.before, row.after, row.change(), duration(row.saved())))
		total += row.saved()
	}
	if !strings.Contains(closing, "saves "+duration(total)+" a day") {
		t.Errorf("the total is %s, unlike in\n%s", duration(total), closing)
	}
	if rows := strings.Count(closing, "×"); found == 0 || found != rows {
		t.Errorf("%d of the %d rows agree with bench.csv in\n%s", found, rows, closing)
	}
}
