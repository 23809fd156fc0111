package httpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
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

// commandRoute is how a command is sent. A GET or a DELETE has no body, so each of the command's fields
// goes by its JSON name into the path's placeholder of that name, or else into the query.
type commandRoute struct {
	method, path string
	limit        int64
}

func (route commandRoute) hasBody() bool { return route.method != "GET" && route.method != "DELETE" }

// anyCommand is the route that takes the JSON of any command.
var anyCommand = commandRoute{"POST", "/api/sessions/{id}/commands/{name}", SmallBody}

// releasedRoutes are the commands that had a route of their own before there was anyCommand.
// A released binary may be at either end of the socket, so these commands are still sent and
// served that way. A new command needs an entry only if its body may be larger than SmallBody.
var releasedRoutes = map[string]commandRoute{
	"Update":         {"PATCH", "/api/sessions/{id}", SmallBody},
	"AttachUploads":  {"POST", "/api/sessions/{id}/draft", SmallBody},
	"DeleteUpload":   {"DELETE", "/api/sessions/{id}/uploads/{upload_id}", SmallBody},
	"Resume":         {"POST", "/api/sessions/{id}/resume", SmallBody},
	"Withdraw":       {"DELETE", "/api/sessions/{id}/queue/{message_id}", SmallBody},
	"ReadDeliveries": {"GET", "/api/sessions/{id}/deliveries", SmallBody},
	"ReadMedia":      {"GET", "/api/sessions/{id}/media", SmallBody},
	"ReadAsset":      {"GET", "/api/sessions/{id}/assets/{file_id}", SmallBody},
	"ReadSent":       {"GET", "/api/sessions/{id}/messages/{key}", SmallBody},

	"Submit":       {"POST", "/peer/sessions/{id}/messages", filesBody},
	"Deliver":      {"POST", "/peer/sessions/{id}/deliveries", filesBody},
	"Stop":         {"POST", "/peer/sessions/{id}/stop", SmallBody},
	"Answer":       {"POST", "/peer/sessions/{id}/answer", 2 * AnswerBody},
	"Note":         {"POST", "/peer/sessions/{id}/notes", 2 * MessageBody},
	"ReadActivity": {"GET", "/peer/sessions/{id}/activity", SmallBody},
	"ReadPaused":   {"GET", "/peer/sessions/{id}/paused", SmallBody},
	"Snapshot":     {"GET", "/peer/sessions/{id}/snapshot", SmallBody},
	"ReadSpan":     {"GET", "/peer/sessions/{id}/span", SmallBody},
	"ReadSubagent": {"GET", "/peer/sessions/{id}/subagents/{actor}", SmallBody},
	"ReadSpending": {"GET", "/peer/sessions/{id}/spending/{through}", SmallBody},
}

// urlFields returns the fields of a command that the route puts in its URL, by name. Each is a string or a uint64.
func (route commandRoute) urlFields(command reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range command.Fields() {
		if field.IsExported() && !route.hasBody() {
			fields[field.Tag.Get("json")] = value
		}
	}
	return fields
}

// SessionPath puts a session's ID into a route's path.
func SessionPath(path, id string) string { return strings.Replace(path, "{id}", url.PathEscape(id), 1) }

// RequestFor returns the request that gives a command to a session. A nil body means none.
func RequestFor(id string, command session.Command) (method, path string, body any) {
	route := cmp.Or(releasedRoutes[session.Name(command)], anyCommand)
	path = strings.Replace(SessionPath(route.path, id), "{name}", session.Name(command), 1)
	if route.hasBody() {
		return route.method, path, command
	}
	query := url.Values{}
	for name, field := range route.urlFields(reflect.ValueOf(command)) {
		if placeholder := "{" + name + "}"; strings.Contains(path, placeholder) {
			path = strings.Replace(path, placeholder, url.PathEscape(fmt.Sprint(field)), 1)
		} else {
			query.Set(name, fmt.Sprint(field))
		}
	}
	return route.method, strings.TrimSuffix(path+"?"+query.Encode(), "?"), nil
}

// decode reads a command of the same type as zero from a request.
func (route commandRoute) decode(r *http.Request, zero session.Command) (session.Command, error) {
	command := reflect.New(reflect.TypeOf(zero))
	if err := decodeBody(r, route.limit, command.Interface()); err != nil {
		return nil, err
	}
	for name, field := range route.urlFields(command.Elem()) {
		text := cmp.Or(r.PathValue(name), r.URL.Query().Get(name))
		if field.Kind() == reflect.String {
			field.SetString(text)
			continue
		}
		number, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return nil, session.Errorf(session.BadRequest, "%s must be a number", name)
		}
		field.SetUint(number)
	}
	return command.Elem().Interface().(session.Command), nil
}

// ServeCommands adds the routes of all commands to mux. A request can send only the commands
// that granted allows it, and the body of any other command is not read.
func ServeCommands(mux *http.ServeMux, host session.Host, granted func(*http.Request) session.Capability) {
	serve := func(route commandRoute, releasedName string) {
		mux.Handle(route.method+" "+route.path, Handler(func(w http.ResponseWriter, r *http.Request) error {
			name := cmp.Or(releasedName, r.PathValue("name"))
			zero := host.Command(name)
			if zero == nil {
				return session.Errorf(session.NotFound, "there is no command %.80q", name)
			}
			if !granted(r).Allows(zero) {
				return session.Errorf(session.Forbidden, "this client may not send %s: do it in the terminal", name)
			}
			command, err := route.decode(r, zero)
			if err != nil {
				return err
			}
			result, err := host.Session(r.PathValue("id")).Handle(r.Context(), command)
			return Reply(w, r, result, err)
		}))
	}
	serve(anyCommand, "")
	for name, route := range releasedRoutes {
		serve(route, name)
	}
}
