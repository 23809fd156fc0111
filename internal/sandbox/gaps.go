package sandbox

// MainGaps names in a few words the gaps that matter most, or is empty if there are no gaps.
func (s Support) MainGaps() string {
	switch {
	case len(s.Gaps) == 0:
		return ""
	case s.Mechanism == Landlock:
		return "readable .env files, writable git hooks and more"
	case s.Mechanism == Seatbelt:
		return "reachable ports of localhost and more"
	default: // Bubblewrap has gaps only where the kernel lacks a feature.
		return "a few, where this kernel lacks a feature"
	}
}
