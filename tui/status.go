package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// status is the last row: the mode and a hint to the left, and the setting to the right.
type status struct {
	// activity is here only when there is no rule above the composer to carry it.
	activity, hint styled.Line
	mode           policy.Mode
	setting        transcript.Setting
	usage          transcript.Usage
	context        transcript.Context
	address        string
	demo           bool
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

// crowded is the share of the window, in percent, from which its use stands out.
const crowded = 70

func activity(name string, elapsed time.Duration, hint string) styled.Line {
	return styled.New(name, styled.Cyan).Add(" "+clock(elapsed)+hint, styled.Dim)
}

func clock(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	if seconds < 60 {
		return fmt.Sprintf("%ds", seconds)
	}
	return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
}

// amount is a number of tokens in at most four columns.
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
func (s status) model(step int) styled.Line {
	if s.demo {
		return styled.New("DEMO · scripted model", styled.Yellow.Bold(true))
	}
	name := s.setting.Model
	if step >= noProvider {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	if s.setting.Effort != "" && step < noEffort {
		name += " (" + s.setting.Effort + ")"
	}
	return styled.New(inline(name), styled.Dim)
}

// right is the right side after a number of steps.
func (s status) right(step int) (line styled.Line) {
	add := func(part styled.Line) {
		if len(line) > 0 {
			line = line.Add(" · ", styled.Dim)
		}
		line = append(line, part...)
	}
	address, context, tokens := s.address, "context", "tokens"
	if step >= shortAddress {
		address = strings.Replace(address, "127.0.0.1", "web ", 1)
	}
	if step >= shortUnits {
		context, tokens = "ctx", "tok"
	}
	if address != "" && step < noAddress {
		add(styled.New(address, styled.Dim))
	}
	if cmp.Or(s.setting.Profile, policy.Build) != policy.Build {
		add(styled.New(inline(s.setting.Profile), styled.Magenta))
	}
	add(s.model(step))
	if s.context.Tokens > 0 && s.context.Window > 0 && step < noContext {
		percent, style := max(100*s.context.Tokens/s.context.Window, 1), styled.Dim
		if percent >= crowded {
			style = styled.Yellow
		}
		add(styled.New(fmt.Sprintf("%d%% %s", percent, context), style))
	}
	if total := s.usage.InputTokens + s.usage.OutputTokens; total > 0 && step < noTokens {
		add(styled.New(amount(total)+" "+tokens, styled.Dim))
	}
	if s.usage.Cost > 0 && step < noCost {
		add(styled.New(dollars(s.usage.Cost), styled.Dim))
	}
	return line
}

// left gives up the label of the default mode for an activity or a long hint, and never another's.
func (s status) left(width int) styled.Line {
	text := s.hint
	if text == nil {
		text = s.activity
	}
	if s.mode == policy.Asking && (s.activity != nil || text.Width() > width/3) {
		return styled.Join(gutter, text)
	}
	if text == nil {
		return styled.Join(gutter, modeLabel(s.mode))
	}
	return styled.Join(gutter, modeLabel(s.mode), styled.Spaces(1), text)
}

// row shortens the right side until it fits, but never drops the demo's label.
func (s status) row(width int) styled.Line {
	left, room := s.left(width), width-1
	fits := func(right styled.Line) bool { return left.Width()+2+right.Width() <= room }
	right := s.right(0)
	for step := 1; step <= noContext && !fits(right); step++ {
		right = s.right(step)
	}
	switch {
	case fits(right):
	case s.demo && room-right.Width() < 4:
		return s.model(0).Clip(width)
	case s.demo:
		left = left.Clip(room - right.Width() - 2)
	case room-left.Width() > 12:
		right = right.Clip(room - left.Width() - 2)
	default:
		return left.Clip(width)
	}
	return styled.Join(left, styled.Spaces(room-left.Width()-right.Width()), right)
}
