package command

import (
	"context"
	"strings"

	"agent/internal/session"
)

const testingSandbox = "Testing the sandbox"

// Modes changes the session's mode, and tells the user what auto mode means on this machine.
type Modes struct {
	*Env
	// sandbox is nil until it is first needed, since reading it may run the sandbox's self-test.
	sandbox *session.Sandbox
	reading bool
}

// Step changes to the next mode. It passes over auto mode on a machine that has no sandbox.
func (m *Modes) Step() {
	next := m.Session.Mode().Next()
	if next == session.Auto && m.sandbox == nil {
		await(m.Env, testingSandbox, session.ReadSandbox{}, func(sandbox session.Sandbox) {
			m.sandbox = &sandbox
			m.Step()
		})
		return
	}
	reachesAuto := next == session.Auto
	if reachesAuto && m.sandbox.Mechanism == "" {
		next = next.Next()
	}
	m.Notices.ClearMessage() // It may describe the mode that is being left.
	if m.Notices.Report(m.do(session.SetMode{Mode: next})) && reachesAuto {
		m.DescribeAuto()
	}
}

// AutoAvailable reports whether this machine has a sandbox. Until that is known, it finds out in the background.
func (m *Modes) AutoAvailable() (available, known bool) {
	if m.sandbox == nil && !m.reading {
		m.reading = true
		m.withSandbox(func(session.Sandbox) {})
	}
	return m.sandbox != nil && m.sandbox.Mechanism != "", m.sandbox != nil
}

// withSandbox calls then on the event loop, at once if the sandbox is known.
func (m *Modes) withSandbox(then func(session.Sandbox)) {
	if m.sandbox != nil {
		then(*m.sandbox)
		return
	}
	m.Scope.Async(func(context.Context) func() {
		sandbox, err := call(m.Env, session.ReadSandbox{})
		if err != nil {
			sandbox.Reason = err.Error()
		}
		return func() {
			m.sandbox = &sandbox
			then(sandbox)
		}
	})
}

// DescribeAuto shows in brief what auto mode does and what its sandbox cannot prevent, or else why there is no auto mode.
func (m *Modes) DescribeAuto() {
	m.withSandbox(func(sandbox session.Sandbox) {
		m.Notices.Info(aboutAuto(sandbox))
		if len(sandbox.Gaps) > 0 {
			m.Notices.Warn(aboutGaps(sandbox))
		}
	})
}

// Introduce reminds a user whose session opens in auto mode that the sandbox has gaps, if it has.
func (m *Modes) Introduce() {
	if m.Session.Mode() != session.Auto {
		return
	}
	m.withSandbox(func(sandbox session.Sandbox) {
		if len(sandbox.Gaps) > 0 {
			m.Notices.Warn("Auto mode's sandbox is " + sandbox.Mechanism + ".")
			m.Notices.Warn(aboutGaps(sandbox))
		}
	})
}

func aboutAuto(sandbox session.Sandbox) string {
	if sandbox.Mechanism == "" {
		return "Auto mode needs a sandbox, and there is none: " + strings.TrimSuffix(sandbox.Reason, ".") + "."
	}
	return "In auto mode, workspace edits and sandboxed commands run unasked (" + sandbox.Mechanism + ")."
}

func aboutGaps(sandbox session.Sandbox) string {
	return "Gaps: " + sandbox.MainGaps + ". See `agent doctor`."
}

// CarryOutPlan leaves plan mode for another, and tells the model to begin.
func (m *Modes) CarryOutPlan(mode session.Mode) error {
	if err := m.do(session.SetMode{Mode: mode}); err != nil {
		return err
	}
	m.Notices.ClearMessage()
	if mode == session.Auto {
		m.DescribeAuto()
	}
	m.Transcript.ToEnd()
	return m.do(session.Say{Text: "Carry out the plan."})
}
