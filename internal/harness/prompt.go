package harness

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"agent/assets"
	"agent/internal/project"
	"agent/internal/tool"
	"agent/internal/transcript"
)

func (r *run) project() *project.Project { return project.New(r.Workspace, r.ConfigDir) }

func (r *run) seesProject() bool {
	return r.Profile.SeesProject() && (r.parent == nil || r.parent.seesProject())
}

// systemPrompt holds nothing that changes from one round to the next, so that
// providers can cache it.
func (r *run) systemPrompt() (string, error) {
	var parts []string
	add := func(wanted bool, text string) {
		if text = strings.TrimSpace(text); wanted && text != "" {
			parts = append(parts, text)
		}
	}
	sees := r.seesProject()
	add(sees, assets.Prompt("system"))
	add(!sees && r.Profile.Instructions == "", assets.Prompt("conversation"))
	add(sees && r.env.Shows, assets.Prompt("show"))
	add(r.parent == nil, r.Scope.Prompt)
	add(r.parent != nil, assets.Prompt("subagent"))
	add(true, r.Profile.Instructions)
	add(sees, fmt.Sprintf("Workspace: %s\nSystem: %s", r.Workspace, runtime.GOOS))
	add(sees && !r.Scope.HideUserState, r.describePermissions())
	add(true, "Date: "+r.Start.Time.Local().Format("2006-01-02"))
	var problems []error
	if sees {
		var files []transcript.Instructions
		files, problems = r.project().Instructions()
		for _, file := range files {
			add(true, quote(file))
		}
	}
	return strings.Join(parts, "\n\n") + "\n", r.warn(problems)
}

func quote(file transcript.Instructions) string {
	return "The user's instructions, from " + file.Path + ":\n\n" + file.Text
}

// enter returns the instructions of the folders that an action is the first to reach.
func (r *run) enter(action *tool.Action) (fresh []transcript.Instructions, err error) {
	for _, need := range action.Needs {
		if need.Tool != "read" && need.Tool != "edit" || !filepath.IsLocal(need.Subject) || !r.seesProject() {
			continue
		}
		files, problems := r.project().Nested(need.Subject)
		if err := r.warn(problems); err != nil {
			return nil, err
		}
		for _, file := range files {
			if r.told.first(file) {
				fresh = append(fresh, file)
			}
		}
	}
	return fresh, nil
}

// warn tells the user of each problem, unless the window already does. A subagent
// meets the same ones as the main agent, and leaves them to it.
func (r *run) warn(problems []error) error {
	for _, problem := range problems {
		if notice := (transcript.Notice{Text: problem.Error()}); r.parent == nil && r.told.first(notice) {
			if _, err := r.append(notice); err != nil {
				return err
			}
		}
	}
	return nil
}

// told is the notices and instructions that the window holds. Calls that run side by side share it.
type told struct{ set sync.Map }

func (t *told) first(item any) bool {
	_, known := t.set.LoadOrStore(item, true)
	return !known
}

func (t *told) recall(events []transcript.Event) {
	t.set.Clear()
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.Notice:
			t.first(body)
		case transcript.ToolResult:
			for _, file := range body.Instructions {
				t.first(file)
			}
		}
	}
}
