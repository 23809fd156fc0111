package httpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"agent/internal/session"
)

// Limits on request bodies. JSON can take six bytes for one of text, and four for three of a file.
const (
	SmallBody   = 16 << 10
	AnswerBody  = 128 << 10
	MessageBody = 6*session.MaxPrompt + SmallBody
	filesBody   = MessageBody + 41<<20
)

// The socket's routes that are not commands.
const (
	// EventsPath streams a session's events, as Session.Follow gives them.
	EventsPath = "/peer/sessions/{id}/events"
	// InvitePath takes an Invite and answers with Links.
	InvitePath = "/peer/invite"
)

// Invite asks a running process for links to its companion.
type Invite struct {
	// Port is the port to open, or zero for the configured one or any.
	Port    int    `json:"port,omitempty"`
	Session string `json:"session,omitempty"`
}

// Links answers an Invite.
type Links struct {
	// URL holds the token, and is for the user's eyes.
	URL string `json:"url"`
	// Launch holds a single-use code instead, and is for a browser's command line.
	Launch string `json:"launch"`
}

// commandPath takes the JSON of any command.
const commandPath = "/api/sessions/{id}/commands/{name}"

// releasedRoutes are the commands that had a route of their own before there was
// commandPath. A released binary may be at either end of the socket, so these commands
// are still sent and served that way. A new command needs no entry.
var releasedRoutes = []releasedRoute{
	released[session.Update]("PATCH /api/sessions/{id}", SmallBody, nil),
	released[session.AttachUploads]("POST /api/sessions/{id}/draft", SmallBody, nil),
	released[session.Resume]("POST /api/sessions/{id}/resume", SmallBody, nil),
	released[session.ReadDeliveries]("GET /api/sessions/{id}/deliveries", SmallBody, nil),
	released[session.ReadMedia]("GET /api/sessions/{id}/media", SmallBody, nil),
	released("GET /api/sessions/{id}/assets/{file}", SmallBody, func(c *session.ReadAsset) params { return params{"file": &c.FileID} }),
	released("GET /api/sessions/{id}/messages/{key}", SmallBody, func(c *session.ReadSent) params { return params{"key": &c.Key} }),
	released("DELETE /api/sessions/{id}/queue/{message}", SmallBody, func(c *session.Withdraw) params { return params{"message": &c.MessageID} }),

	released[session.Submit]("POST /peer/sessions/{id}/messages", filesBody, nil),
	released[session.Deliver]("POST /peer/sessions/{id}/deliveries", filesBody, nil),
	released[session.Stop]("POST /peer/sessions/{id}/stop", SmallBody, nil),
	released[session.Answer]("POST /peer/sessions/{id}/answer", 2*AnswerBody, nil),
	released[session.Note]("POST /peer/sessions/{id}/notes", 2*MessageBody, nil),
	released[session.ReadActivity]("GET /peer/sessions/{id}/activity", SmallBody, nil),
	released[session.ReadPaused]("GET /peer/sessions/{id}/paused", SmallBody, nil),
	released[session.Snapshot]("GET /peer/sessions/{id}/snapshot", SmallBody, nil),
	released("GET /peer/sessions/{id}/span", SmallBody, func(c *session.ReadSpan) params { return params{"before": &c.Before, "tail": &c.Entries} }),
	released("GET /peer/sessions/{id}/subagents/{actor}", SmallBody, func(c *session.ReadSubagent) params { return params{"actor": &c.Actor} }),
	released("GET /peer/sessions/{id}/spending/{through}", SmallBody, func(c *session.ReadSpending) params { return params{"through": &c.Through} }),
}

// params maps the name of a path or query parameter to a command's field, a *string or a *uint64.
type params map[string]any

// releasedRoute converts between one type of command and its request.
type releasedRoute struct {
	method, path string
	decode       func(*http.Request) (session.Command, error)
	// encode reports false for a command of another type.
	encode func(session.Command) (params, bool)
}

// released describes the route of a C. inURL, if not nil, names the fields that are not sent in the body.
func released[C session.Command](pattern string, limit int64, inURL func(*C) params) releasedRoute {
	if inURL == nil {
		inURL = func(*C) params { return nil }
	}
	method, path, _ := strings.Cut(pattern, " ")
	decode := func(r *http.Request) (session.Command, error) {
		var command C
		err := cmp.Or(decodeBody(r, limit, &command), inURL(&command).read(r))
		return command, err
	}
	encode := func(command session.Command) (params, bool) {
		typed, ok := command.(C)
		return inURL(&typed), ok
	}
	return releasedRoute{method, path, decode, encode}
}

// read sets the fields from a request's URL.
func (p params) read(r *http.Request) error {
	for name, field := range p {
		text := cmp.Or(r.PathValue(name), r.URL.Query().Get(name))
		switch field := field.(type) {
		case *string:
			*field = text
		case *uint64:
			number, err := strconv.ParseUint(text, 10, 64)
			if err != nil {
				return session.Errorf(session.BadRequest, "%s must be a number", name)
			}
			*field = number
		}
	}
	return nil
}

// fill puts the fields into a path's placeholders, and those that have none into its query.
func (p params) fill(path string) string {
	query := url.Values{}
	for name, field := range p {
		var text string
		switch field := field.(type) {
		case *string:
			text = *field
		case *uint64:
			text = fmt.Sprint(*field)
		}
		if placeholder := "{" + name + "}"; strings.Contains(path, placeholder) {
			path = strings.Replace(path, placeholder, url.PathEscape(text), 1)
		} else {
			query.Set(name, text)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// SessionPath puts a session's ID into a route's path.
func SessionPath(path, id string) string { return params{"id": &id}.fill(path) }

// RequestFor returns the request that gives a command to a session. A nil body means none.
func RequestFor(id string, command session.Command) (method, path string, body any) {
	for _, route := range releasedRoutes {
		if fields, ok := route.encode(command); ok {
			if route.method == http.MethodPost || route.method == http.MethodPatch {
				body = command
			}
			return route.method, fields.fill(SessionPath(route.path, id)), body
		}
	}
	return http.MethodPost, params{"id": &id, "name": new(session.Name(command))}.fill(commandPath), command
}

// ServeCommands adds the routes of all commands to mux. A request can send only
// the commands that granted allows it.
func ServeCommands(mux *http.ServeMux, host session.Host, granted func(*http.Request) session.Capability) {
	serve := func(pattern string, decode func(*http.Request) (session.Command, error)) {
		mux.Handle(pattern, Handler(func(w http.ResponseWriter, r *http.Request) error {
			command, err := decode(r)
			if err != nil {
				return err
			}
			if !granted(r).Allows(command) {
				return session.Errorf(session.Forbidden, "this client may not send %s: do it in the terminal", session.Name(command))
			}
			result, err := host.Session(r.PathValue("id")).Handle(r.Context(), command)
			if err == nil {
				respondWith(w, r, result)
			}
			return err
		}))
	}
	for _, route := range releasedRoutes {
		serve(route.method+" "+route.path, route.decode)
	}
	serve("POST "+commandPath, func(r *http.Request) (session.Command, error) {
		return host.Decode(r.PathValue("name"), func(command any) error { return decodeBody(r, AnswerBody, command) })
	})
}
