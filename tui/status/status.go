// Package status words what the screen says about the model and its use: the status line, which
// is shortened step by step to fit, and the facts about each model in a list of them.
package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// Line is the status line: the mode and a hint to the left, and the model and its usage to the right.
type Line struct {
	// Activity is shown here only when the screen is too low for a rule above the composer.
	Activity, Hint styled.Line
	Mode           session.Mode
	Setting        transcript.Setting
	Usage          transcript.Usage
	Context        transcript.Context
	// Address is the companion's, or "" while it has no port.
	Address string
	// Worktree is the name of the session's worktree, or "".
	Worktree string
	Demo     bool
}

// The steps by which the right side gives up room, in order.
const (
	shortAddress = iota + 1
	shortUnits
	noProvider
	noTokens
	noEffort
	noAddress
	noCost
	noContext
)

// nearlyFull is the percentage of the context window from which its use is highlighted.
const nearlyFull = 70

// worktreeWidth is the most columns that a worktree's name takes.
const worktreeWidth = 20

// Activity names what the session is doing, and for how long it has been doing so.
func Activity(name string, elapsed time.Duration, hint string) styled.Line {
	return styled.New(name, styled.Cyan).Add(" "+styled.Clock(elapsed)+hint, styled.Dim)
}

// amount formats a number of tokens in at most four columns.
func amount(n int) string {
	value, unit := float64(n)/1e3, "k"
	if value >= 999.5 {
		value, unit = value/1e3, "M"
	}
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case value < 9.95:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
	default:
		return fmt.Sprintf("%.0f%s", value, unit)
	}
}

func dollars(cost float64) string {
	if cost < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}

// model is the model's name and effort, or the demo's label.
func (s Line) model(step int) styled.Line {
	if s.Demo {
		return styled.New("DEMO · scripted model", styled.Yellow.Bold(true))
	}
	name := s.Setting.Model
	if step >= noProvider {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	if s.Setting.Effort != "" && step < noEffort {
		name += " (" + s.Setting.Effort + ")"
	}
	return styled.New(styled.Inline(name), styled.Dim)
}

// right returns the right side after so many steps of shortening.
func (s Line) right(step int) (line styled.Line) {
	add := func(part styled.Line) {
		if len(line) > 0 {
			line = line.Add(" · ", styled.Dim)
		}
		line = append(line, part...)
	}
	address, context, tokens := s.Address, "context", "tokens"
	if step >= shortAddress {
		address = strings.Replace(address, "127.0.0.1", "web ", 1)
	}
	if step >= shortUnits {
		context, tokens = "ctx", "tok"
	}
	if address != "" && step < noAddress {
		add(styled.New(address, styled.Dim))
	}
	if s.Worktree != "" {
		add(styled.New("⎇ "+styled.Inline(s.Worktree), styled.Magenta).Clip(worktreeWidth))
	}
	if cmp.Or(s.Setting.Profile, session.DefaultProfile) != session.DefaultProfile {
		add(styled.New(styled.Inline(s.Setting.Profile), styled.Magenta))
	}
	add(s.model(step))
	if s.Context.Tokens > 0 && s.Context.Window > 0 && step < noContext {
		percent, style := max(100*s.Context.Tokens/s.Context.Window, 1), styled.Dim
		if percent >= nearlyFull {
			style = styled.Yellow
		}
		add(styled.New(fmt.Sprintf("%d%% %s", percent, context), style))
	}
	if total := s.Usage.InputTokens + s.Usage.OutputTokens; total > 0 && step < noTokens {
		add(styled.New(amount(total)+" "+tokens, styled.Dim))
	}
	if s.Usage.Cost > 0 && step < noCost {
		add(styled.New(dollars(s.Usage.Cost), styled.Dim))
	}
	return line
}

// left drops the default mode's label to make room for an activity or a long hint. Other modes always show.
func (s Line) left(width int) styled.Line {
	text := s.Hint
	if text == nil {
		text = s.Activity
	}
	if s.Mode == session.Asking && (s.Activity != nil || text.Width() > width/3) {
		return styled.Join(styled.Gutter, text)
	}
	if text == nil {
		return styled.Join(styled.Gutter, modeLabel(s.Mode))
	}
	return styled.Join(styled.Gutter, modeLabel(s.Mode), styled.Spaces(1), text)
}

// Row shortens the right side until it fits, but never drops the demo's label.
func (s Line) Row(width int) styled.Line {
	left, room := s.left(width), width-1
	fits := func(right styled.Line) bool { return left.Width()+2+right.Width() <= room }
	right := s.right(0)
	for step := 1; step <= noContext && !fits(right); step++ {
		right = s.right(step)
	}
	switch {
	case fits(right):
	case s.Demo && room-right.Width() < 4:
		return s.model(0).Clip(width)
	case s.Demo:
		left = left.Clip(room - right.Width() - 2)
	case room-left.Width() > 12:
		right = right.Clip(room - left.Width() - 2)
	default:
		return left.Clip(width)
	}
	return styled.Join(left, styled.Spaces(room-left.Width()-right.Width()), right)
}

// modeLabel names the mode in words, so that it needs no colour.
func modeLabel(mode session.Mode) styled.Line {
	switch mode {
	case session.AcceptingEdits:
		return styled.New("[accept edits]", styled.Yellow.Bold(true))
	case session.Planning:
		return styled.New("[plan: read-only]", styled.Cyan.Bold(true))
	case session.Auto:
		return styled.New("[auto]", styled.Green.Bold(true))
	default:
		return styled.New("[ask]", styled.Dim)
	}
}

// ModelColumns is the title of a list of models, and names the columns of Facts.
const ModelColumns = "Model · window, and price of a million tokens in / out"

// Model describes a model that the user can choose. A window or a price of zero is unknown.
type Model struct {
	// Name is PROVIDER/MODEL.
	Name   string
	Window int
	// The prices are in dollars for a million tokens.
	InputPrice, OutputPrice float64
}

// Facts returns the model's window and prices, as columns of a list.
func (m Model) Facts() string {
	facts := "     "
	if m.Window > 0 {
		facts = fmt.Sprintf("%5s", amount(m.Window))
	}
	if m.InputPrice > 0 || m.OutputPrice > 0 {
		facts += fmt.Sprintf("  $%.2f / $%.2f", m.InputPrice, m.OutputPrice)
	}
	return facts
}
