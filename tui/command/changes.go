package command

import (
	"github.com/dustin/go-humanize/english"

	"agent/internal/session"
	"agent/internal/view"
	"agent/tui/diff"
	"agent/tui/styled"
)

// showChanges runs /diff.
func (e *Env) showChanges() {
	await(e, "Comparing the files", session.ReadRevisions{}, func(revisions []session.Revision) {
		if len(revisions) == 0 {
			e.Notices.Info("The agent's tools have changed no file here. Shell commands are not tracked.")
			return
		}
		e.Sheets.View(english.Plural(len(revisions), "file", "files")+" changed in this session, shell commands aside",
			revisionBlocks(revisions, func(r session.Revision) (patch, remark string) {
				if r.Obstacle == "" && r.Created {
					return r.Made, "new"
				}
				return r.Made, r.Obstacle
			}))
	})
}

// revisionBlocks lists the files, followed by the diff of each.
func revisionBlocks(revisions []session.Revision, describe func(session.Revision) (patch, remark string)) []*styled.Block {
	index, diffs := []*styled.Block{styled.BlankRow()}, []*styled.Block(nil)
	for _, r := range revisions {
		patch, remark := describe(r)
		row, style := styled.New(styled.ExactLine(r.Path)+"  ", styled.Bold), styled.Dim
		if patch != "" {
			row = styled.Join(row, diff.Summary(view.Hunks(patch)), styled.Spaces(2))
			diffs = append(append(diffs, styled.BlankRow()), diff.Listing{Margin: styled.Gutter}.Blocks(patch)...)
		}
		if r.Obstacle != "" {
			style = styled.Yellow
		}
		row = row.Add(styled.Inline(remark), style)
		index = append(index, styled.NewBlock(func(width int) []styled.Line {
			return styled.Hang(styled.Gutter, styled.Gutter, row.Wrap(width-styled.Gutter.Width()))
		}).Of(row.String()))
	}
	return append(index, diffs...)
}
