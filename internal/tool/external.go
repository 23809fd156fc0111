package tool

import "os/exec"

// Clip keeps about limit bytes from the two ends of text.
func Clip(text string, limit int) string { return clipMiddle(text, limit) }

// StartGroup starts cmd, which has a context, away from the terminal and so
// that nothing it starts outlives this process. Kill must be called.
func StartGroup(cmd *exec.Cmd) (kill func() bool, err error) { return startGroup(cmd) }
