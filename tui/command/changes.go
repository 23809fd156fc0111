package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/diff"
	"agent/tui/list"
	"agent/tui/search"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// changesView is one page of /diff.
type changesView struct {
	Rewinder
	// turns are the prompts of the turns that changed files, oldest first.
	turns []transcript.Event
	// at is the index of the turn that is shown. len(turns) stands for the whole session.
	at int
}

// showChanges runs /diff.
func (r Rewinder) showChanges(argument string) error {
	if argument != "" && argument != "turn" {
		return errors.New("/diff shows the whole session, and /diff turn the last turn that changed a file")
	}
	await(r.Env, "Reading the turns", session.ReadChangedTurns{}, func(turns []transcript.Event) {
		v := changesView{r, turns, len(turns)}
		if argument == "turn" {
			v.at = max(v.at-1, 0)
		}
		v.open()
	})
	return nil
}

func (v changesView) scope() session.Scope {
	if v.at == len(v.turns) {
		return session.Scope{}
	}
	return session.Scope{From: v.turns[v.at].Seq, OneTurn: true}
}

// open shows the page in place of any other.
func (v changesView) open() {
	await(v.Env, "Comparing the files", session.ReadChanges{Scope: v.scope()}, func(changes session.Revisions) {
		if len(changes.Files) == 0 && len(v.turns) == 0 {
			v.Notices.Info("The agent's tools and commands have changed no file here.")
			return
		}
		title := english.Plural(len(changes.Files), "file", "files") + " changed in this session"
		if v.at < len(v.turns) {
			title = fmt.Sprintf("%s changed by “%.60s” (%d of %d)",
				english.Plural(len(changes.Files), "file", "files"), promptName(v.turns[v.at]), v.at+1, len(v.turns))
		}
		v.Sheets.CloseAll()
		v.Sheets.Open(&sheet.Viewer{
			Source:   search.NewText(revisionBlocks(changes, "new", "deleted")),
			Heading:  func() styled.Line { return styled.New(title, styled.Bold) },
			Keys:     func(key *tcell.EventKey) bool { return v.key(key, changes.Files) },
			KeysHint: "←/→ for a turn · r to revert a file",
		})
	})
}

func (v changesView) key(key *tcell.EventKey, files []session.Revision) bool {
	pages := len(v.turns) + 1
	switch {
	case key.Key() == tcell.KeyLeft:
		v.at = (v.at + pages - 1) % pages
		v.open()
	case key.Key() == tcell.KeyRight:
		v.at = (v.at + 1) % pages
		v.open()
	case key.Key() == tcell.KeyRune && key.Rune() == 'r':
		v.pickFile(files)
	default:
		return false
	}
	return true
}

func (v changesView) pickFile(files []session.Revision) {
	if err := v.checkIdle(); err != nil {
		v.Notices.Report(err)
		return
	}
	p := &sheet.Picker{Name: "Revert which file?", Empty: "There is no file to revert."}
	for i, file := range files {
		p.Items = append(p.Items, list.Item{ID: strconv.Itoa(i), Name: styled.ExactLine(file.Path)})
	}
	v.Sheets.Pick(p, "Enter for a preview", func(id string) {
		i, _ := strconv.Atoi(id)
		scope := v.scope()
		scope.Path = files[i].Path
		v.previewRevert(scope)
	})
}

func (v changesView) previewRevert(scope session.Scope) {
	await(v.Env, "Comparing the file", session.ReadRevisions{Scope: scope}, func(restore session.Revisions) {
		restore.Caveats = nil
		body, choices := restoreBlocks(restore), []sheet.Choice(nil)
		switch {
		case len(restore.Files) == 0:
			body = styled.Paragraph("The file no longer has these changes.")
		case !slices.ContainsFunc(restore.Files, hasObstacle):
			choices = append(choices, sheet.Choice{Name: "Revert the file", Do: func() { v.revert(scope) }})
		}
		v.Sheets.Confirm("Revert "+scope.Path, body, choices...)
	})
}

func (v changesView) revert(scope session.Scope) {
	await(v.Env, "Reverting", session.RevertFile{Scope: scope}, func(session.None) {
		v.Sheets.CloseAll()
		v.Transcript.ToEnd()
		v.Notices.Info(undoHint)
	})
}

// restoreBlocks shows what a restore would do.
func restoreBlocks(restore session.Revisions) []*styled.Block {
	return revisionBlocks(restore, "will come back", "will be deleted")
}

// revisionBlocks lists the files and what is not covered, followed by the diff of each file.
// created and deleted are the remarks for such files.
func revisionBlocks(revisions session.Revisions, created, deleted string) []*styled.Block {
	index, diffs := []*styled.Block{styled.BlankRow()}, []*styled.Block(nil)
	for _, r := range revisions.Files {
		row, style := styled.New(styled.ExactLine(r.Path)+"  ", styled.Bold), styled.Dim
		if r.Diff != "" {
			row = styled.Join(row, diff.Summary(view.Hunks(r.Diff)), styled.Spaces(2))
			diffs = append(append(diffs, styled.BlankRow()), diff.Listing{Margin: styled.Gutter}.Blocks(r.Diff)...)
		}
		var remarks []string
		switch {
		case r.Obstacle != "":
			remarks, style = []string{"cannot be restored: " + r.Obstacle}, styled.Yellow
		case r.Created:
			remarks = []string{created}
		case r.Deleted:
			remarks = []string{deleted}
		}
		if r.Remark != "" {
			remarks = append(remarks, r.Remark)
		}
		row = row.Add(styled.Inline(strings.Join(remarks, ", ")), style)
		index = append(index, styled.NewBlock(func(width int) []styled.Line {
			return styled.Hang(styled.Gutter, styled.Gutter, row.Wrap(width-styled.Gutter.Width()))
		}).Of(row.String()))
	}
	for _, caveat := range revisions.Caveats {
		index = append(index, styled.Marked("  ", styled.Plain, styled.Inline(caveat), styled.Yellow)...)
	}
	return append(index, diffs...)
}
