package command

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// Export asks for a session as a file. Format and File may be empty.
type Export struct {
	SessionID, Format, File string
	Replace                 bool
}

// exportSession runs /export. Without arguments it asks for the format,
// so that choosing /export from the menu by mistake writes nothing.
func (e *Env) exportSession(arguments string) error {
	request := Export{SessionID: e.Session.ID(), File: arguments}
	switch first, rest, _ := strings.Cut(arguments, " "); {
	case e.Export == nil:
		return errors.New("this terminal cannot export: use `agent sessions export`")
	case e.Session.Info().LastSeq == 0:
		return errors.New("this session is empty, so there is nothing to export")
	case first == "md", first == "html":
		request.Format, request.File = first, strings.TrimSpace(rest)
	case first == "":
		p := &sheet.Picker{Name: "Export", Items: []list.Item{option("html", "one file, with the media in it", ""), option("md", "markdown, with the media beside it", "")}}
		e.Sheets.Pick(p, "Enter to write it", func(format string) {
			e.Sheets.Close()
			request.Format = format
			e.writeExport(request)
		})
		return nil
	case !strings.ContainsAny(arguments, "./"):
		return errors.New("give html, md or a file's name, such as /export md notes.md")
	}
	request.File = strings.Trim(request.File, `"'`)
	e.writeExport(request)
	return nil
}

func (e *Env) writeExport(request Export) {
	e.Scope.Await("Exporting", func(ctx context.Context) (func(), error) {
		path, err := e.Export(ctx, request)
		if errors.Is(err, fs.ErrExist) && !request.Replace {
			request.Replace = true
			return func() {
				e.Sheets.Confirm("Replace it?", styled.Paragraph(err.Error()+". To keep it, give /export another name."),
					sheet.Choice{Name: "Replace it", Do: func() { e.writeExport(request) }})
			}, nil
		}
		lines := []string{"Exported to " + styled.ExactLine(path)}
		if e.isCompacted(ctx) {
			lines = append(lines, "The turns before the summary are left out. To include them: agent sessions export "+request.SessionID+" --all")
		}
		return func() { e.Notices.Info(lines...) }, err
	})
}

// isCompacted reports whether a summary is at the top of the session's transcript.
func (e *Env) isCompacted(ctx context.Context) bool {
	top, _ := session.Call(ctx, e.Session, session.ReadSpan{Before: 1, Entries: 1}) // the export has reported any error
	return slices.ContainsFunc(top.Fold().Entries, func(entry *transcript.Entry) bool { return entry.Kind == transcript.SummaryEntry })
}
