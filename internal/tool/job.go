package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
)

const jobSchema = `{"type":"object","properties":{
"id":{"type":"string"},
"wait_seconds":{"type":"number","minimum":0,"maximum":600},
"stop":{"type":"boolean"}
},"additionalProperties":false}`

type jobArgs struct {
	ID   string  `json:"id"`
	Wait float64 `json:"wait_seconds"`
	Stop bool    `json:"stop"`
}

// jobTool lists, reads and stops background commands. It counts as read-only, since it
// touches only the commands that this session was permitted to start.
func jobTool(env Env) Tool {
	card := transcript.Display{Kind: transcript.LogCard}
	return define(Tool{Name: "job", Effects: Reads, Card: card, Subject: jobSubject}, jobSchema, env.job)
}

func jobSubject(arguments json.RawMessage) string {
	var args jobArgs
	_ = json.Unmarshal(arguments, &args) // An argument of the wrong type is left out.
	if args.Stop {
		return "stop " + args.ID
	}
	return cmp.Or(args.ID, "list")
}

func (env Env) job(_ context.Context, call Call, args jobArgs) (*Action, error) {
	jobs := cmp.Or(env.Jobs, NewJobs())
	action := &Action{Needs: []policy.Access{{Tool: "job", Harmless: true}}}
	if args.ID == "" {
		if args.Stop || args.Wait > 0 {
			return nil, errors.New("give the id of the job; a call with no arguments lists them")
		}
		action.Preview.Title = "List the jobs"
		action.Run = func(context.Context) (Result, error) {
			return Result{Text: listJobs(jobs.List(call.Origin.Session))}, nil
		}
		action.Polls = slices.ContainsFunc(jobs.List(call.Origin.Session), func(j session.Job) bool { return j.Running })
		return action, nil
	}
	j, err := jobs.find(call.Origin.Session, args.ID)
	if err != nil {
		return nil, err
	}
	action.Preview = transcript.Preview{Title: "Read job " + j.id, Command: j.command}
	action.Polls = !j.ended()
	if args.Stop {
		action.Preview.Title = "Stop job " + j.id
	}
	action.Run = func(ctx context.Context) (Result, error) {
		if err := j.wait(ctx, time.Duration(args.Wait*float64(time.Second))); err != nil {
			return Result{}, err
		}
		if args.Stop {
			j.stop()
		}
		// The state is read before the output, so a job that is reported as ended has no output left unread.
		info := j.info()
		var note string
		var details transcript.Details
		if info.Running {
			note = fmt.Sprintf("Job %s is running.%s", j.id, j.servers.describe())
		} else {
			details = exitDetails(j.err)
			j.awaited.Store(false)
			note = strings.TrimSpace(fmt.Sprintf("Job %s has ended: %s. %s", j.id, info.State, j.note))
		}
		return Result{Text: addNote(cmp.Or(j.take(), "(no new output)"), note), Details: details}, nil
	}
	return action, nil
}

func listJobs(jobs []session.Job) string {
	var lines []string
	for _, j := range jobs {
		lines = append(lines, fmt.Sprintf("%s (%s) %s", j.ID, j.State, Clip(transcript.Line(j.Command), 200)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "(no jobs)")
}

func (env Env) startJob(ctx context.Context, sessionID string, timeout time.Duration, command *Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	j, err := env.Jobs.start(sessionID, command.text, env.newOutput(), func(ctx context.Context, out io.Writer, servers *serverList) (string, error) {
		return env.runFor(ctx, timeout, command, out, servers)
	})
	if err != nil {
		return Result{}, err
	}
	if err := j.wait(ctx, env.Jobs.startWait); err != nil {
		// The model would never learn this job's ID, so the job must not keep running.
		j.stop()
		return Result{Text: j.take()}, err
	}
	if j.ended() {
		return commandResult(j.take(), strings.TrimSpace("The command has ended already. "+j.note), j.err)
	}
	j.awaited.Store(true)
	return Result{Text: addNote(j.take(), fmt.Sprintf("Job %s is running. Read or stop it with job.%s", j.id, j.servers.describe()))}, nil
}
