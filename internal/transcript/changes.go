package transcript

import (
	"fmt"
	"strings"
)

// Changes is what a run did to files, by any tool or command.
type Changes struct {
	// ChangedFiles are the paths of the files that were created, changed or deleted, in order. They are relative if
	// they are in the workspace. The list is nil in the records of releases that did not track changes.
	ChangedFiles []string `json:"changed_files,omitzero"`
	// LinesAdded and LinesRemoved are zero if the change was too large to count.
	LinesAdded   int `json:"lines_added,omitempty"`
	LinesRemoved int `json:"lines_removed,omitempty"`
	// LeftOut lists the paths that changed too, but that the checkpoints leave out.
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// MoreLeftOut counts those that LeftOut has no room for.
	MoreLeftOut int `json:"more_left_out,omitempty"`
	// Checkpoint names the state of the workspace at the run's end, if the run could change files.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// LeftOut is a path whose content a checkpoint does not hold. The path of a folder ends with a slash.
type LeftOut struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// ListLeftOut names at most limit paths with their reasons, and counts the rest.
func ListLeftOut(paths []LeftOut, limit int) string {
	return listLeftOut(paths[:min(len(paths), limit)], len(paths))
}

// listLeftOut names some paths, and counts the rest of the total.
func listLeftOut(named []LeftOut, total int) string {
	var names []string
	for _, p := range named {
		names = append(names, fmt.Sprintf("%s (%s)", Line(p.Path), p.Reason))
	}
	if total > len(named) {
		names = append(names, fmt.Sprint("and ", total-len(named), " more"))
	}
	return strings.Join(names, ", ")
}

// Summary returns the line that ends a run, or "" if the run changed nothing.
func (c Changes) Summary() string {
	var parts []string
	if len(c.ChangedFiles) > 0 {
		summary := countFiles(len(c.ChangedFiles)) + " changed"
		if c.LinesAdded+c.LinesRemoved > 0 {
			summary += fmt.Sprintf(", +%d -%d", c.LinesAdded, c.LinesRemoved)
		}
		parts = append(parts, summary)
	}
	if len(c.LeftOut) > 0 {
		named := c.LeftOut[:min(len(c.LeftOut), 3)]
		parts = append(parts, "Left out of the checkpoint: "+listLeftOut(named, len(c.LeftOut)+c.MoreLeftOut))
	}
	return strings.Join(parts, ". ")
}

func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprint(n, " files")
}

// addChanges adds a run's last line, which follows any other entry of its Result.
func (f *Fold) addChanges(e Event, result Result) Change {
	text := result.Summary()
	if text == "" || e.Seq == 0 { // A Result that could not be stored has room for its error alone.
		return Change{}
	}
	return f.add(e, Entry{ID: entryID(e.Seq, 1, 0), seq: e.Seq, Kind: NoticeEntry, Text: text, ChangedTurn: result.MessageID})
}
