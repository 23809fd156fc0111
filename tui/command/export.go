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

// exporter runs /export.
type exporter struct{ *Env }

// run asks for the format if there are no arguments, so that choosing /export from the menu by mistake writes nothing.
func (x exporter) run(arguments string) error {
	request := Export{SessionID: x.Session.ID(), File: arguments}
	switch first, rest, _ := strings.Cut(arguments, " "); {
	case x.Export == nil:
		return errors.New("this terminal cannot export: use `agent sessions export`")
	case x.Session.Info().LastSeq == 0:
		return errors.New("this session is empty, so there is nothing to export")
	case first == "md", first == "html":
		request.Format, request.File = first, strings.TrimSpace(rest)
	case first == "":
		p := &sheet.Picker{Name: "Export", Items: []list.Item{option("html", "one file, with the media in it", ""), option("md", "markdown, with the media beside it", "")}}
		x.Sheets.Pick(p, "Enter to write it", func(format string) {
			x.Sheets.Close()
			request.Format = format
			x.write(request)
		})
		return nil
	case !strings.ContainsAny(arguments, "./"):
		return errors.New("give html, md or a file's name, such as /export md notes.md")
	}
	request.File = strings.Trim(request.File, `"'`)
	x.write(request)
	return nil
}

func (x exporter) write(request Export) {
	x.Scope.Await("Exporting", func(ctx context.Context) (func(), error) {
		path, err := x.Export(ctx, request)
		if errors.Is(err, fs.ErrExist) && !request.Replace {
			request.Replace = true
			return func() {
				x.Sheets.Confirm("Replace it?", styled.Paragraph(err.Error()+". To keep it, give /export another name."),
					sheet.Choice{Name: "Replace it", Do: func() { x.write(request) }})
			}, nil
		}
		lines := []string{"Exported to " + styled.ExactLine(path)}
		if x.isCompacted(ctx) {
			lines = append(lines, "The turns before the summary are left out. To include them: agent sessions export "+request.SessionID+" --all")
		}
		return func() { x.Notices.Info(lines...) }, err
	})
}

// isCompacted reports whether a summary is at the top of the session's transcript.
func (x exporter) isCompacted(ctx context.Context) bool {
	top, _ := session.Call(ctx, x.Session, session.ReadSpan{Before: 1, Entries: 1}) // the export has reported any error
	return slices.ContainsFunc(top.Fold().Entries, func(e *transcript.Entry) bool { return e.Kind == transcript.SummaryEntry })
}
