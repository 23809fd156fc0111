package tui

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// Export asks for a session as a file. Format and File may be empty.
type Export struct {
	SessionID, Format, File string
	Replace                 bool
}

// export without arguments asks for the format, so that a slip in the menu writes nothing.
func (c *controller) export(arguments string) error {
	request := Export{SessionID: c.session.ID(), File: arguments}
	switch first, rest, _ := strings.Cut(arguments, " "); {
	case c.options.Export == nil:
		return errors.New("this terminal cannot export: use `agent sessions export`")
	case c.session.Info().LastSeq == 0:
		return errors.New("this session is empty, so there is nothing to export")
	case first == "md", first == "html":
		request.Format, request.File = first, strings.TrimSpace(rest)
	case first == "":
		p := fixedPicker("Export", []item{option("html", "one file, with the media in it", ""), option("md", "markdown, with the media beside it", "")})
		p.actions = []action{{tcell.KeyEnter, "Enter to write it", func(format string) {
			c.closeSheet()
			request.Format = format
			c.writeExport(request)
		}}}
		c.pick(p)
		return nil
	case !strings.ContainsAny(arguments, "./"):
		return errors.New("give html, md or a file's name, such as /export md notes.md")
	}
	request.File = strings.Trim(request.File, `"'`)
	c.writeExport(request)
	return nil
}

func (c *controller) writeExport(request Export) {
	c.await("Exporting", func(ctx context.Context) (func(), error) {
		path, err := c.options.Export(ctx, request)
		if errors.Is(err, fs.ErrExist) && !request.Replace {
			request.Replace = true
			return func() {
				c.confirm("Replace it?", paragraph(err.Error()+". To keep it, give /export another name."),
					outcome{"Replace it", func() { c.writeExport(request) }})
			}, nil
		}
		lines := []string{"Exported to " + exactLine(path)}
		if c.isCompacted(ctx, request.SessionID) {
			lines = append(lines, "The turns before the summary are left out. To include them: agent sessions export "+request.SessionID+" --all")
		}
		return func() { c.notices.say(styled.Dim, lines...) }, err
	})
}

// isCompacted reports whether a summary stands at the top of a session's transcript.
func (c *controller) isCompacted(ctx context.Context, sessionID string) bool {
	top, _ := c.host.Span(ctx, sessionID, 1, 1) // the export itself reports an error
	return slices.ContainsFunc(top.Fold().Entries, func(e *transcript.Entry) bool { return e.Kind == transcript.SummaryEntry })
}
