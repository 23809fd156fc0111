package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// These prefixes identify a kind of note, so that lastNote can find it in the window.
const (
	gitPrefix    = "[The git repository, as it was when this message was sent:"
	grantsPrefix = "[Besides the rules in your instructions, "
)

// addNotes commits notices that tell the main agent about its surroundings: the git status, new grants,
// auto mode, mentioned files and what became of jobs. They go into the conversation because the system prompt must stay the
// same for providers to cache it.
func (r *run) addNotes(ctx context.Context, round int) error {
	if err := r.history.catchUp(); err != nil {
		return err
	}
	var notices []transcript.Notice
	seesUserState := r.seesProject() && !r.Scope.HideUserState
	if seesUserState && round == 1 {
		notices = append(notices, r.gitNote(ctx), r.grantsNote(r.currentMode()))
	}
	if seesUserState {
		notices = append(notices, r.autoModeNote(policy.Mode(r.shared.lastMode.Load())))
	}
	for _, e := range r.history.events {
		if !r.isPrompt(e) || e.Seq <= r.lastMessageSeen {
			continue
		}
		r.lastMessageSeen = e.Seq
		r.repeats = repeats{} // The user may well ask for the same call again.
		if err := r.runSlashCommands(ctx, e.Body.(transcript.User).Slash); err != nil {
			return err
		}
		if seesUserState {
			notices = append(notices, r.reviewNote(ctx, e.Body.(transcript.User)))
			files, err := r.includeMentioned(ctx, e.Body.(transcript.User).Text)
			if err != nil {
				return err
			}
			notices = append(notices, r.withInstructions(files)...)
		}
	}
	for _, notice := range slices.Concat(notices, r.refusedHostNotes(), r.endedJobs()) {
		if notice == (transcript.Notice{}) {
			continue
		}
		if err := r.commit(notice); err != nil {
			return err
		}
	}
	return nil
}

// lastNote returns the window's latest note to the model that begins with prefix, or "".
func (r *run) lastNote(prefix string) string {
	for _, e := range slices.Backward(r.history.events) {
		if notice, ok := e.Body.(transcript.Notice); ok && strings.HasPrefix(notice.ForModel, prefix) {
			return notice.ForModel
		}
	}
	return ""
}

// gitNote describes the repository. It is empty if the window already has a reply or such a note.
func (r *run) gitNote(ctx context.Context) transcript.Notice {
	answered := slices.ContainsFunc(r.history.events, func(e transcript.Event) bool {
		reply, ok := e.Body.(transcript.Assistant)
		return ok && !reply.ByUser
	})
	if answered || r.lastNote(gitPrefix) != "" {
		return transcript.Notice{}
	}
	state := project.GitState(ctx, r.Workspace, r.Environ, func(path string) bool {
		return r.env.Policy.Withholds(policy.Access{Tool: "read", Subject: path, Workspace: r.Workspace})
	})
	if state == "" {
		return transcript.Notice{}
	}
	return transcript.Notice{ForModel: gitPrefix + "\n" + state + "]"}
}

// describePermissions describes the rules that apply to every session. They seldom change, so the text can
// go into the system prompt.
func (r *run) describePermissions() string {
	allow, deny := r.shared.standing.Rules()
	text := "These run without asking: reading and searching in the workspace"
	switch {
	case r.Yes:
		text = "Every call runs without asking."
	case len(allow) > 0:
		text += ", and calls that match " + listRules(allow)
		fallthrough
	default:
		text += ". For any other call the user is asked to approve it, so just make it."
	}
	if len(deny) > 0 {
		text += " Always denied: " + listRules(deny) + "."
	}
	return text
}

// grantsNote lists what the user has allowed in this session beyond the rules in the system prompt. It is
// empty if nothing has changed since the last such note.
func (r *run) grantsNote(mode policy.Mode) transcript.Notice {
	standing, _ := r.shared.standing.Rules()
	all, _ := r.shared.rules().Rules()
	granted := all[len(standing):]
	if mode == policy.AcceptingEdits {
		granted = append(granted, "edit(**)")
	}
	note, last := grantsPrefix+"nothing runs without asking any more.]", r.lastNote(grantsPrefix)
	if len(granted) > 0 {
		note = grantsPrefix + "these now run without asking: " + listRules(granted) + ".]"
	}
	if r.Yes || note == last || len(granted) == 0 && last == "" {
		return transcript.Notice{}
	}
	return transcript.Notice{ForModel: note}
}

// listRules joins rules for a prompt. Rules that do not fit, such as one for a long script, are only counted.
func listRules(rules []string) string {
	const maxBytes = 1000
	var listed []string
	size := 0
	rules = slices.Compact(slices.Sorted(slices.Values(rules)))
	for _, rule := range rules {
		if size+len(rule) <= maxBytes {
			listed, size = append(listed, rule), size+len(rule)
		}
	}
	if more := len(rules) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("%d more", more))
	}
	return strings.Join(listed, ", ")
}

func (r *run) endedJobs() (notices []transcript.Notice) {
	if r.Jobs == nil {
		return nil
	}
	for _, job := range r.Jobs.TakeEnded(r.Session.ID()) {
		text := fmt.Sprintf("Job %s has ended: %s. Its command was: %s", job.ID, job.State, tool.Clip(transcript.Line(job.Command), 200))
		text = strings.TrimSpace(text + "\n" + job.Note)
		notices = append(notices, transcript.Notice{Text: text, ForModel: "[" + text + "\nRead its output with job.]"})
	}
	return notices
}

// sentPrefix starts a note holding a message that someone other than the model sent into the conversation.
// Stored sessions contain it, so it must not change.
const sentPrefix = "[Whoever runs you sent the visitor the next message. You did not write it.]\n"

// SentNote returns the ForModel text of a notice that someone else sent text into the conversation. During
// a run the model is in the middle of its own reply, so the note only quotes the text.
func SentNote(text string, duringRun bool) string {
	if duringRun {
		return fmt.Sprintf("[Whoever runs you has just sent the visitor this message: %q]", text)
	}
	return sentPrefix + text
}
