package tui

import (
	"fmt"
	"time"

	"agent/tui/styled"
)

// status is the last row: what is going on to the left, and the setting to the right.
type status struct {
	activity styled.Line
	model    string
	address  string
	demo     bool
}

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

// row drops the address and then the model when room is short, but never the demo's label.
func (s status) row(width int) styled.Line {
	left, room := styled.Join(gutter, s.activity), width-1
	right := styled.New(inline(s.model), styled.Dim)
	if s.demo {
		right = styled.New("DEMO · scripted model", styled.Yellow.Bold(true))
	}
	fits := func(right styled.Line) bool { return left.Width()+2+right.Width() <= room }
	if full := styled.Join(styled.New(s.address+" · ", styled.Dim), right); s.address != "" && fits(full) {
		right = full
	}
	switch {
	case fits(right):
	case s.demo && room-right.Width() < 4:
		return right
	case s.demo:
		left = left.Clip(room - right.Width() - 2)
	case room-left.Width() > 12:
		right = right.Clip(room - left.Width() - 2)
	default:
		return left.Clip(width)
	}
	return styled.Join(left, styled.Spaces(room-left.Width()-right.Width()), right)
}
