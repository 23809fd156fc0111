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

// The beginnings of the notes that the window is searched for.
const (
	gitLead    = "[The git repository, as it was when this message was sent:"
	grantsLead = "[Besides the rules in your instructions, "
)

// brief tells the main agent what has changed around it. All of this goes into the
// conversation and not into the system prompt, which providers keep in their cache.
func (r *run) brief(ctx context.Context, round int) error {
	if err := r.history.catchUp(); err != nil {
		return err
	}
	var notices []transcript.Notice
	seesUserState := r.seesProject() && !r.Scope.HideUserState
	if seesUserState && round == 1 {
		notices = append(notices, r.gitNote(ctx), r.grantsNote())
	}
	for _, message := range r.newMessages() {
		r.repeats = repeats{} // The user may well ask for the same call again.
		if seesUserState {
			notices = append(notices, r.mentionedFiles(ctx, message.Text)...)
		}
	}
	for _, notice := range append(notices, r.endedJobs()...) {
		if notice == (transcript.Notice{}) {
			continue
		}
		if _, err := r.append(notice); err != nil {
			return err
		}
	}
	return nil
}

// newMessages returns the user's messages of this run that it has not returned before.
func (r *run) newMessages() (messages []transcript.User) {
	for _, e := range r.history.events {
		if message, ok := e.Body.(transcript.User); ok && e.Seq >= r.Start.Seq && e.Seq > r.briefed {
			messages, r.briefed = append(messages, message), e.Seq
		}
	}
	return messages
}

// lastNote returns the window's latest note to the model that begins with lead, or "".
func (r *run) lastNote(lead string) string {
	for _, e := range slices.Backward(r.history.events) {
		if notice, ok := e.Body.(transcript.Notice); ok && strings.HasPrefix(notice.ForModel, lead) {
			return notice.ForModel
		}
	}
	return ""
}

// gitNote describes the repository, if this is the window's first message to the model.
func (r *run) gitNote(ctx context.Context) transcript.Notice {
	answered := slices.ContainsFunc(r.history.events, func(e transcript.Event) bool {
		reply, ok := e.Body.(transcript.Assistant)
		return ok && !reply.ByUser
	})
	if answered || r.lastNote(gitLead) != "" {
		return transcript.Notice{}
	}
	state := project.GitState(ctx, r.Workspace, r.Environ, func(path string) bool {
		return r.env.Policy.Withholds(policy.Access{Tool: "read", Subject: path, Workspace: r.Workspace})
	})
	if state == "" {
		return transcript.Notice{}
	}
	return transcript.Notice{ForModel: gitLead + "\n" + state + "]"}
}

// describePermissions says what holds for every session, which seldom changes and so suits the system prompt.
func (r *run) describePermissions() string {
	allow, deny := r.team.standing.Rules()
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

// grantsNote says what the user has allowed beyond describePermissions, if that has changed.
func (r *run) grantsNote() transcript.Notice {
	standing, _ := r.team.standing.Rules()
	all, _ := r.team.rules().Rules()
	granted := all[len(standing):]
	if r.Mode != nil && r.Mode() == policy.AcceptingEdits {
		granted = append(granted, "edit(**)")
	}
	note, last := grantsLead+"nothing runs without asking any more.]", r.lastNote(grantsLead)
	if len(granted) > 0 {
		note = grantsLead + "these now run without asking: " + listRules(granted) + ".]"
	}
	if r.Yes || note == last || len(granted) == 0 && last == "" {
		return transcript.Notice{}
	}
	return transcript.Notice{ForModel: note}
}

// listRules leaves out what would crowd the prompt, such as a rule for one long script.
func listRules(rules []string) string {
	const room = 1000
	var listed []string
	size := 0
	rules = slices.Compact(slices.Sorted(slices.Values(rules)))
	for _, rule := range rules {
		if size+len(rule) <= room {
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
		notices = append(notices, transcript.Notice{Text: text, ForModel: "[" + text + "\nRead its output with job.]"})
	}
	return notices
}
