package undo

import (
	"bytes"
	"fmt"

	"agent/internal/checkpoint"
	"agent/internal/session"
	"agent/internal/tool"
)

// The limits on the files whose diffs are worked out for one screen. Any others are only listed.
const (
	maxDiffs     = 1000
	maxDiffInput = 64 << 20
)

// describe returns changes as people see them. A change's problem becomes its Obstacle.
func (t Tracker) describe(files []fileChange) (revisions []session.Revision, _ error) {
	var input int64
	for i, file := range files {
		r := session.Revision{Path: file.path, Created: file.created, Deleted: file.deleted}
		if file.problem != nil {
			r.Obstacle = file.problem.Error()
		}
		if i >= maxDiffs || input+file.size > maxDiffInput {
			r.Remark = "too much has changed to show this file"
			revisions = append(revisions, r)
			continue
		}
		input += file.size
		before, after, err := file.read()
		if err != nil {
			return nil, err
		}
		diff, isText := tool.Diff(file.path, before.Data, after.Data, file.created)
		r.Diff, r.Remark = t.Journal.Conceal(diff), remarkOn(before, after)
		if !isText && !bytes.Equal(before.Data, after.Data) {
			r.Remark = "binary"
		}
		revisions = append(revisions, r)
	}
	return revisions, nil
}

// remarkOn describes the part of a change that a diff of the content does not show.
func remarkOn(before, after checkpoint.Version) string {
	const ownerExecutes = 0o100
	switch {
	case after.Kind == checkpoint.Link, before.Kind == checkpoint.Link && after.Kind == checkpoint.Absent:
		return "a symbolic link"
	case before.Kind == checkpoint.Link:
		return "no longer a symbolic link"
	case after.Kind == checkpoint.Absent || before.Mode == after.Mode:
		return ""
	case after.Mode&^before.Mode&ownerExecutes != 0:
		return "made executable"
	case before.Kind == checkpoint.Absent:
		return ""
	case before.Mode&^after.Mode&ownerExecutes != 0:
		return "no longer executable"
	}
	return fmt.Sprintf("mode %o to %o", before.Mode, after.Mode)
}
