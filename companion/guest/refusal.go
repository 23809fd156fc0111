package guest

import (
	"errors"
	"fmt"
	"html"
	"math"
	"net/http"
	"strconv"
	"time"

	"agent/internal/channel"
	"agent/internal/httpapi"
	"agent/internal/session"
)

const (
	// inertPolicy is the content security policy of every response that is not a page. It allows nothing.
	inertPolicy  = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'none'"
	noticePolicy = inertPolicy + "; style-src 'self'"
)

// refusal is an error whose message may be shown to a visitor. Any other error is hidden from them.
type refusal struct {
	status  int
	code    session.Code
	message string
	// wait is how long until it is worth trying again, if that is known.
	wait time.Duration
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

var (
	errNoSession      = &refusal{status: http.StatusUnauthorized, code: "session_missing", message: "there is no chat session: open the chat's link again"}
	errOrigin         = &refusal{status: http.StatusForbidden, code: "origin_mismatch", message: "requests from another site are refused"}
	errNotNavigation  = &refusal{status: http.StatusForbidden, code: "not_a_navigation", message: "open this chat's link in a tab of its own"}
	errEntry          = &refusal{status: http.StatusForbidden, code: "entry_refused", message: "this link does not open the chat: ask for a new one, or try again later"}
	errPair           = &refusal{status: http.StatusBadRequest, code: "pair_refused", message: "this invitation cannot be used: ask for a new one, or try again later"}
	errPairReplaces   = &refusal{status: http.StatusConflict, code: "pair_replaces", message: "this invitation would replace the browser's conversation"}
	errClosed         = &refusal{status: http.StatusNotFound, code: "conversation_closed", message: channel.ErrClosed.Error()}
	errQuestionClosed = &refusal{status: http.StatusConflict, message: "that question has already been answered, or has closed"}
	errUnavailable    = &refusal{status: http.StatusNotFound, message: "this chat is not available"}
	errNoQuestion     = &refusal{status: http.StatusNotFound, message: "there is no such question, or it has closed"}
	errBusy           = &refusal{status: http.StatusServiceUnavailable, message: "the chat is busy: try again in a moment", wait: 5 * time.Second}
	errInternal       = &refusal{status: http.StatusInternalServerError, message: "something went wrong on our side: try again later"}
)

// fail writes err as a page or as JSON. An error that is not a refusal goes to the owner, and the visitor gets
// errInternal.
func (s *server) fail(w http.ResponseWriter, err error, asPage bool) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		s.warn(err)
		refused = errInternal
	}
	if refused.wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refused.wait.Seconds()))))
	}
	if asPage {
		s.notice(w, refused.status, refused.code, "Sorry, "+refused.message+".")
	} else {
		httpapi.WriteJSON(w, refused.status, &session.Error{Message: refused.message, Code: refused.code})
	}
}

// notice writes a page with one message. The page runs no script, and loads only the chat's theme.
func (s *server) notice(w http.ResponseWriter, status int, code session.Code, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", noticePolicy)
	w.WriteHeader(status)
	var meta string
	if code != "" {
		meta = `<meta name="tai42-refusal-code" content="` + string(code) + "\">\n"
	}
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
%s<title>%s</title>
<link rel="stylesheet" %s>
</head>
<body><main class="message"><h1>%[2]s</h1><p>%[4]s</p></main></body>
</html>
`, meta, html.EscapeString(s.options.Settings.PageTitle), page().added["web/theme.css"].attributes("href"), html.EscapeString(text))
}
