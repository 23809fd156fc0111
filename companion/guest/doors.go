package guest

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"agent/internal/wire"
)

const (
	basePath = "/api/channels/web"
	chatPath = basePath + "/chat/"
	// callbackPath is followed by a ticket alone: the session that asks is not a visitor's to know.
	callbackPath = basePath + "/callback/"
	// bodyPatience is how long a request's body may take to arrive.
	bodyPatience = 30 * time.Second
	// hostPatience bounds a call to the host, which may have to ask another process.
	hostPatience = 15 * time.Second
)

// Path is a route's link, without its origin.
func Path(route string) string { return chatPath + url.PathEscape(route) }

// doors are the public routes.
type doors struct {
	*desk
	server *wire.Server
	page   *page

	requests, streams, turns *limiter
	guesses                  *attempts
}

func newDoors(d *desk) *doors {
	s := d.options.Settings
	return &doors{
		desk: d, server: wire.NewServer(), page: newPage(s.PageTitle),
		requests: &limiter{perMinute: s.RequestsPerMinute, what: "requests"},
		// After a restart every stream comes back at once, perhaps through one address.
		streams: &limiter{perMinute: s.RequestsPerMinute, spare: s.MaxStreamsTotal, what: "requests"},
		turns:   &limiter{perMinute: s.TurnsPerMinute, what: "messages"},
		guesses: &attempts{allowed: s.EntryAttempts, window: s.EntryWindow},
	}
}

func (d *doors) close() error {
	err := d.server.Close()
	d.questions.stop()
	return errors.Join(err, d.file.Close())
}

// door is a route that fails by returning an error, before it has written anything.
type door struct {
	serve func(http.ResponseWriter, *http.Request) error
	// method is the only one that it takes, if not empty, and GET includes HEAD. A POST's origin is checked.
	method string
	limit  *limiter
	// isPage makes every refusal HTML. Otherwise only a browser that navigates gets HTML.
	isPage bool
}

func (d *doors) routes() http.Handler {
	const get, post = http.MethodGet, http.MethodPost
	mux := http.NewServeMux()
	for pattern, door := range map[string]door{
		chatPath + "{identity}":             {d.chat, get, d.requests, true},
		chatPath + "{identity}/{$}":         {d.chat, get, d.requests, true},
		chatPath:                            {serve: noDoor, isPage: true},
		assetsPath + "{file}":               {d.asset, get, nil, false}, // served from memory, and a page needs many
		basePath + "/stream":                {d.stream, get, d.streams, false},
		basePath + "/messages":              {d.message, post, d.requests, false},
		basePath + "/questions/{id}/answer": {d.answer, post, d.requests, false},
		basePath + "/session/rotate":        {d.rotate, post, d.requests, false},
		// A callback comes from another site by design, and its ticket guards it.
		callbackPath + "{ticket}": {d.callback, "", d.requests, false},
		"/":                       {serve: noDoor},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := d.pass(door, w, r); err != nil {
				d.fail(w, err, door.isPage || wire.FromPerson(r))
			}
		})
	}
	return mux
}

func (d *doors) pass(door door, w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Security-Policy", inertPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyPatience)) // every connection here has one
	}
	head := r.Method == http.MethodHead && door.method == http.MethodGet
	if door.method != "" && r.Method != door.method && !head {
		w.Header().Set("Allow", door.method)
		return refuse(http.StatusMethodNotAllowed, "this route takes only %s", door.method)
	}
	if door.method == http.MethodPost && !sameOrigin(r) {
		return errOrigin
	}
	if door.limit != nil {
		if _, err := door.limit.take(d.client(r), d.now()); err != nil {
			return err
		}
	}
	return door.serve(w, r)
}

func noDoor(http.ResponseWriter, *http.Request) error {
	return refuse(http.StatusNotFound, "there is nothing here")
}

func (d *doors) asset(w http.ResponseWriter, r *http.Request) error {
	if !d.page.serveAsset(w, r.PathValue("file")) {
		return noDoor(w, r)
	}
	return nil
}

// steady outlasts the browser: what the host has taken must get its frame.
func steady(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(r.Context()), hostPatience)
}
