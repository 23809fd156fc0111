package companion

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"agent/companion/render"
	"agent/internal/media"
	"agent/internal/session"
)

// maxComparedRows is the most rows of a diff that the page can ask for.
const maxComparedRows = 10 * render.DiffRows

// comparison is the diff of two files.
type comparison struct {
	// HTML is empty if no line differs.
	HTML string `json:"html"`
	// Complete means that asking for more rows would give no more.
	Complete bool `json:"complete"`
}

// compareFiles renders the diff between two of a session's text files, which are usually versions of one delivery.
func (s *Server) compareFiles(r *http.Request) (any, error) {
	query := r.URL.Query()
	options := render.DiffOptions{SideBySide: query.Get("layout") == "split"}
	rows, err := strconv.Atoi(query.Get("rows"))
	if err != nil || rows < 1 {
		return nil, session.Errorf(session.BadRequest, "rows must be a positive number")
	}
	options.MaxRows = min(rows, maxComparedRows)
	for _, text := range query["unfold"] {
		line, err := strconv.Atoi(text)
		if err != nil {
			return nil, session.Errorf(session.BadRequest, "unfold must be a line's number")
		}
		options.Unfold = append(options.Unfold, line)
	}
	before, err := s.textFile(r, query.Get("before"))
	if err != nil {
		return nil, err
	}
	after, err := s.textFile(r, query.Get("after"))
	if err != nil {
		return nil, err
	}
	// A diff by lines says nothing about JSON that is all on one line.
	if isOneLine(before.Data) || isOneLine(after.Data) {
		before.Data, after.Data = render.Indented(before), render.Indented(after)
	}
	options.Name = after.Name
	return comparison{render.Diff(string(before.Data), string(after.Data), options), rows >= maxComparedRows}, nil
}

// textFile reads one of the session's files, and converts it to UTF-8 with LF line endings.
func (s *Server) textFile(r *http.Request, id string) (media.File, error) {
	file, err := session.Call(r.Context(), s.session(r), session.ReadAsset{FileID: id})
	if err != nil {
		return media.File{}, err
	}
	if !strings.HasPrefix(file.Type, "text/") && file.Type != media.JSON && file.Type != media.SVG {
		return media.File{}, session.Errorf(session.Unsupported, "%s is not text", file.Name)
	}
	text, _ := media.Text(file.Data) // It was checked when it was delivered.
	file.Data = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	return file, nil
}

func isOneLine(text []byte) bool { return !bytes.Contains(bytes.TrimSpace(text), []byte("\n")) }
