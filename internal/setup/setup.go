// Package setup describes the files that set a coding agent up, and what becomes of their contents.
// The packages that read such files report them in this form, and `agent doctor` prints the reports,
// so that nothing is ignored in silence.
package setup

import "fmt"

// File is a file or folder that was found. No text in it may hold a secret.
type File struct {
	// Path is absolute.
	Path string
	// Used lists what applies, such as "the MCP server github" or "the command /fix".
	Used []string
	// Unused lists what does not apply.
	Unused []Unused
}

// Unused is a part of a file that does not apply.
type Unused struct {
	// What names the part. It is empty for the whole file.
	What string
	// Why is a clause in lower case, such as "it is not trusted yet".
	Why string
	// Warn marks a mistake or a lost restriction, which the user is told of at the start and not only by `agent doctor`.
	Warn bool
}

// Use records a part that applies.
func (f *File) Use(format string, args ...any) { f.Used = append(f.Used, fmt.Sprintf(format, args...)) }

// Skip records a part that does not apply. An empty what stands for the whole file.
func (f *File) Skip(what, why string) { f.Unused = append(f.Unused, Unused{What: what, Why: why}) }

// Warn is Skip for a part that the user is told of at the start.
func (f *File) Warn(what, why string) {
	f.Unused = append(f.Unused, Unused{What: what, Why: why, Warn: true})
}
