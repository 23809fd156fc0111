package tui

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/tui/styled"
)

func (c *controller) showChanges() {
	c.await("Comparing the files", func(context.Context) (func(), error) {
		revisions, err := c.session.Revisions(0)
		return func() {
			if len(revisions) == 0 {
				c.notices.say(styled.Dim, "The agent's tools have changed no file here. Shell commands are not tracked.")
				return
			}
			c.view(english.Plural(len(revisions), "file", "files")+" changed in this session, shell commands aside",
				revisionBlocks(revisions, func(r harness.Revision) (diff, remark string) {
					if r.Obstacle == "" && r.Created {
						return r.Made, "new"
					}
					return r.Made, r.Obstacle
				}))
		}, err
	})
}

// revisionBlocks lists the files, and then has the diff of each.
func revisionBlocks(revisions []harness.Revision, describe func(harness.Revision) (diff, remark string)) []*styled.Block {
	index, diffs := []*styled.Block{blankRow()}, []*styled.Block(nil)
	for _, r := range revisions {
		diff, remark := describe(r)
		row, style := styled.New(exactLine(r.Path)+"  ", styled.Bold), styled.Dim
		if diff != "" {
			row = styled.Join(row, diffSummary(transcript.Hunks(diff)), styled.Spaces(2))
			diffs = append(append(diffs, blankRow()), diffBlocks(diff)...)
		}
		if r.Obstacle != "" {
			style = styled.Yellow
		}
		row = row.Add(inline(remark), style)
		index = append(index, styled.NewBlock(func(width int) []styled.Line {
			return styled.Hang(gutter, gutter, row.Wrap(width-gutter.Width()))
		}).Of(row.String()))
	}
	return append(index, diffs...)
}
