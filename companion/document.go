package companion

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"agent/companion/render"
	"agent/internal/session"
)

const (
	// maxDocumentBytes bounds the documents that are kept for their next page, besides the one in use.
	maxDocumentBytes = 32 << 20
	// documentIdleTime is how long they are kept after the last request.
	documentIdleTime = time.Minute
	maxSearchBytes   = 500
)

// documentPage renders one page of a table, a text, JSON or Markdown.
func (s *Server) documentPage(r *http.Request) (any, error) {
	view, err := viewOf(r)
	if err != nil {
		return nil, err
	}
	// A kept document must not outlive its session.
	if err := session.Do(r.Context(), s.session(r), session.CheckVisible{}); err != nil {
		return nil, err
	}
	key := documentKey{r.PathValue("id"), r.PathValue("file")}
	return s.documents.page(r.Context(), key, view, func() (render.Pages, error) {
		file, err := session.Call(r.Context(), s.session(r), session.ReadAsset{FileID: key.file})
		if err != nil {
			return nil, err
		}
		if !render.HasPages(file.Type) {
			return nil, session.Errorf(session.Unsupported, "%s is of type %s, which has no pages", file.Name, file.Type)
		}
		return render.OpenDocument(file), nil
	})
}

func viewOf(r *http.Request) (render.View, error) {
	query := r.URL.Query()
	view := render.View{Source: query.Get("source") == "true"}
	view.Search, view.Descending = query.Get("search"), query.Get("descending") == "true"
	if len(view.Search) > maxSearchBytes {
		return view, session.Errorf(session.BadRequest, "a search has at most %d bytes", maxSearchBytes)
	}
	for name, value := range map[string]*int{"page": &view.Page, "sort": &view.Sort} {
		if query.Has(name) {
			number, err := strconv.Atoi(query.Get(name))
			if err != nil || number < 0 {
				return view, session.Errorf(session.BadRequest, "%s must be a number, 0 or more", name)
			}
			*value = number
		}
	}
	return view, nil
}

type documentKey struct{ session, file string }

type openDocument struct {
	key documentKey
	render.Pages
}

// documentCache keeps the documents that were last shown, so that turning a page does not read the file again.
// It serves one request at a time, which bounds the memory that reading and sorting take.
type documentCache struct {
	mu sync.Mutex
	// open has the most recently used first.
	open []openDocument
	idle *time.Timer
}

func (c *documentCache) page(ctx context.Context, key documentKey, view render.View, open func() (render.Pages, error)) (render.Page, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := ctx.Err(); err != nil { // The page drops a search when the user types on.
		return render.Page{}, err
	}
	document := openDocument{key: key}
	if at := slices.IndexFunc(c.open, func(d openDocument) bool { return d.key == key }); at >= 0 {
		document = c.open[at]
		c.open = slices.Delete(c.open, at, at+1)
	} else {
		pages, err := open()
		if err != nil {
			return render.Page{}, err
		}
		document.Pages = pages
	}
	held := 0
	c.open = slices.DeleteFunc(c.open, func(d openDocument) bool {
		held += d.Bytes()
		return held > maxDocumentBytes
	})
	c.open = slices.Insert(c.open, 0, document)
	if c.idle != nil {
		c.idle.Stop()
	}
	c.idle = time.AfterFunc(documentIdleTime, c.clear)
	return document.Page(view), nil
}

func (c *documentCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = nil
}
