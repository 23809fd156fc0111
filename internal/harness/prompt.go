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

func (r *run) project() *project.Project {
	p := project.New(r.Workspace, r.ConfigDir)
	p.Withholds = func(path string) bool { return r.Policy.WithholdsPath(r.Workspace, path) }
	if !r.Scope.HideUserState {
		p.Home = r.Home
	}
	return p
}

func (r *run) seesProject() bool {
	return r.Profile.SeesProject() && (r.parent == nil || r.parent.seesProject())
}

// systemPrompt holds nothing that changes from one round to the next, so that
// providers can cache it.
func (r *run) systemPrompt() (string, error) {
	var parts []string
	add := func(wanted bool, text string) {
		text = strings.TrimSpace(text)
		if wanted && text != "" {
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
	add(sees && len(r.AddedFolders) > 0, "You may also work in: "+strings.Join(r.AddedFolders, ", "))
	add(sees && !r.Scope.HideUserState, r.describePermissions())
	add(true, "Date: "+r.Start.Time.Local().Format("2006-01-02"))
	var problems []error
	if sees {
		var files []transcript.Instructions
		files, problems = r.project().Instructions()
		for _, file := range files {
			add(true, instructionsText(file))
		}
	}
	add(r.parent == nil, r.commandLinePrompt())
	if sees && !r.Scope.HideUserState {
		problems = append(problems, r.ProfileProblems...)
	}
	return strings.Join(parts, "\n\n") + "\n", r.warn(problems)
}

func instructionsText(file transcript.Instructions) string {
	return "The user's instructions, from " + file.Path + ":\n\n" + file.Text
}

// nestedInstructions returns the instructions and rules for the files that an action reads or edits, leaving
// out those that the system prompt or the window already holds.
func (r *run) nestedInstructions(action *tool.Action) (fresh []transcript.Instructions, err error) {
	for _, need := range action.Needs {
		if need.Tool != "read" && need.Tool != "edit" || !filepath.IsLocal(need.Subject) || !r.seesProject() {
			continue
		}
		files, problems := r.project().Nested(need.Subject)
		if err := r.warn(problems); err != nil {
			return nil, err
		}
		for _, file := range files {
			if r.isFresh(file) {
				fresh = append(fresh, file)
			}
		}
	}
	return fresh, nil
}

// withInstructions follows the notices of mentioned files with the instructions for those
// files, since the model may edit such a file with no read of its own.
func (r *run) withInstructions(mentioned []transcript.Notice) []transcript.Notice {
	for _, notice := range mentioned {
		files, _ := r.project().Nested(notice.Seen.Path) // The first call that uses the file reports the problems.
		for _, file := range files {
			if r.isFresh(file) {
				mentioned = append(mentioned, transcript.Notice{ForModel: instructionsText(file)})
			}
		}
	}
	return mentioned
}

// isFresh reports whether the model has yet to be given a file, and notes that it now is.
func (r *run) isFresh(file transcript.Instructions) bool {
	text := instructionsText(file)
	return !strings.Contains(r.system, text) && r.shown.add(transcript.Notice{ForModel: text})
}

// warn commits a notice for each problem that the window does not already show. A subagent stays silent,
// since the main agent reports the same problems.
func (r *run) warn(problems []error) error {
	if r.silent {
		return nil
	}
	for _, problem := range problems {
		if notice := (transcript.Notice{Text: problem.Error()}); r.parent == nil && r.shown.add(notice) {
			if err := r.commit(notice); err != nil {
				return err
			}
		}
	}
	return nil
}

// shownSet is the set of notices and instructions that the window holds. Parallel calls share it.
type shownSet struct{ set sync.Map }

// add puts item in the set, and reports whether it is new.
func (s *shownSet) add(item any) bool {
	_, known := s.set.LoadOrStore(item, true)
	return !known
}

func (s *shownSet) reset(events []transcript.Event) {
	s.set.Clear()
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.Notice:
			s.add(body)
		case transcript.ToolResult:
			for _, file := range body.Instructions {
				s.add(transcript.Notice{ForModel: instructionsText(file)})
			}
		}
	}
}
