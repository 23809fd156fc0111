//go:build unix

package host_test

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agent/internal/config"
	"agent/internal/hook"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func hooks(list ...config.Hook) func(*rig) {
	return func(r *rig) {
		r.agent.Hooks = hook.New(list, r.agent.Workspace, r.agent.Environ)
		r.Cleanup(r.agent.Hooks.Close)
	}
}

func ownHook(event, matcher, command string) config.Hook {
	return config.Hook{Event: event, Matcher: matcher, Command: command, Timeout: patience}
}

func claudeHook(event, matcher, command string) config.Hook {
	h := ownHook(event, matcher, command)
	h.Claude = true
	return h
}

// decides is a PreToolUse hook that prints these fields of hookSpecificOutput.
func decides(fields string) config.Hook {
	return claudeHook(config.PreToolUse, "", `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse",`+fields+`}}'`)
}

func (r *rig) fileText(name string) string {
	r.Helper()
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return string(data)
}

// waitForLine returns a file's text once a hook has written a whole line to it.
func (r *rig) waitForLine(name string) string {
	r.Helper()
	for {
		if data, _ := os.ReadFile(r.path(name)); strings.HasSuffix(string(data), "\n") {
			return strings.TrimSpace(string(data))
		}
		r.must(r.ctx.Err())
		time.Sleep(time.Millisecond)
	}
}

// hookInputs decodes what hooks have appended to the file "inputs".
func (r *rig) hookInputs() (inputs []args) {
	r.Helper()
	for line := range strings.Lines(r.fileText("inputs")) {
		var input args
		r.must(json.Unmarshal([]byte(line), &input))
		inputs = append(inputs, input)
	}
	return inputs
}

func (r *rig) noticeTexts() (texts string) {
	for _, notice := range all[transcript.Notice](r) {
		texts += notice.Text + "\n"
	}
	return texts
}

func (r *rig) callStates() (states []transcript.State) {
	for _, result := range all[transcript.ToolResult](r) {
		states = append(states, result.State)
	}
	return states
}

func writesFileA(content string) modeltest.Script {
	return modeltest.Calls("write", args{"path": "a", "content": content})
}

// waitForExit waits until the process whose ID is in a file has gone, or is a zombie that nobody has collected.
func (r *rig) waitForExit(file string) {
	r.Helper()
	pid, err := strconv.Atoi(r.waitForLine(file))
	r.must(err)
	for syscall.Kill(pid, 0) == nil {
		if stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); strings.Contains(string(stat), ") Z ") {
			return
		}
		r.must(r.ctx.Err())
		time.Sleep(time.Millisecond)
	}
}
