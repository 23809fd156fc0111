package companion

import (
	"net/http"

	"agent/companion/render"
	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
)

// maxDiffRows is the most rows that the page can ask for in one file's diff.
const maxDiffRows = 25_000

// changesRoutes adds the routes of the Changes view.
func (s *Server) changesRoutes(api *http.ServeMux) {
	api.Handle("GET /api/sessions/{id}/changes", route(func(r *http.Request) (any, error) {
		return s.readVisible(r, session.ReadReview{Turn: r.URL.Query().Get("turn")})
	}))
	api.Handle("POST /api/sessions/{id}/changes/diff", httpapi.Route(httpapi.AnswerBody, s.fileDiff))
	api.Handle("POST /api/sessions/{id}/comments", httpapi.Route(httpapi.MessageBody, func(r *http.Request, command session.UpdateComments) (any, error) {
		command.Source = transcript.FromBrowser
		return s.send(r, command)
	}))
}

// readVisible is send for a query that a session in the trash does not answer.
func (s *Server) readVisible(r *http.Request, query session.Command) (any, error) {
	if _, err := s.send(r, session.CheckVisible{}); err != nil {
		return nil, err
	}
	return s.send(r, query)
}

type diffRequest struct {
	Turn       string `json:"turn"`
	Path       string `json:"path"`
	SideBySide bool   `json:"side_by_side"`
	Rows       int    `json:"rows"`
	// Unfold has the line numbers, by side, that must show.
	Unfold struct {
		Old []int `json:"old"`
		New []int `json:"new"`
	} `json:"unfold"`
}

// fileDiff is a changed file whose two texts have been replaced by their diff.
type fileDiff struct {
	session.FileChange
	HTML string `json:"html"`
	// MoreRows is the number of rows to ask for next, or zero if there can be no more.
	MoreRows int `json:"more_rows"`
}

func (s *Server) fileDiff(r *http.Request, body diffRequest) (any, error) {
	result, err := s.readVisible(r, session.ReadFileChange{Turn: body.Turn, Path: body.Path})
	if err != nil {
		return nil, err
	}
	diff := fileDiff{FileChange: result.(session.FileChange)}
	rows := min(max(body.Rows, render.DiffRows), maxDiffRows)
	if rows < maxDiffRows {
		diff.MoreRows = 5 * rows
	}
	diff.HTML = render.Diff(takeText(diff.Before), takeText(diff.After), render.DiffOptions{
		Name: body.Path, SideBySide: body.SideBySide, MaxRows: rows, Unfold: body.Unfold.New, UnfoldOld: body.Unfold.Old,
	})
	return diff, nil
}

// takeText returns a version's text, and removes it from the version.
func takeText(version *session.FileVersion) (text string) {
	if version != nil {
		text, version.Text = version.Text, ""
	}
	return text
}
