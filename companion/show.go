package companion

import (
	"net/http"
	"slices"
	"sync"

	"agent/internal/httpapi"
)

// location is what a tab should show. Either field may be empty.
type location struct {
	Session  string `json:"session"`
	Delivery string `json:"delivery"`
}

// tabs are the pages that are connected. A hidden page closes its stream,
// so these are the visible ones.
type tabs struct {
	mu    sync.Mutex
	sends []*httpapi.Send
	// start is where a new tab opens.
	start location
}

func (t *tabs) join(send httpapi.Send) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sends = append(t.sends, &send)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sends = slices.DeleteFunc(t.sends, func(other *httpapi.Send) bool { return other == &send })
	}
}

// move takes the newest tab to a location, and reports whether there was one.
func (t *tabs) move(to location) bool {
	t.mu.Lock()
	sends := slices.Clone(t.sends)
	t.mu.Unlock()
	return len(sends) > 0 && (*sends[len(sends)-1])(0, "show", to) == nil
}

func (s *Server) startLocation(*http.Request) (any, error) {
	s.tabs.mu.Lock()
	defer s.tabs.mu.Unlock()
	return struct {
		location
		Workspace string `json:"workspace"`
	}{s.tabs.start, s.options.Workspace}, nil
}

// Links opens the port, as Listen does, and returns links to a session with the owner's token.
func (s *Server) Links(invite httpapi.Invite) (httpapi.Links, error) {
	return s.links(invite.Port, location{Session: invite.Session}, s.tokens.owner)
}

func (s *Server) links(port int, start location, token string) (httpapi.Links, error) {
	if err := s.Listen(port); err != nil {
		return httpapi.Links{}, err
	}
	s.tabs.mu.Lock()
	s.tabs.start = start
	s.tabs.mu.Unlock()
	base := "http://" + s.Address() + "/#"
	return httpapi.Links{URL: base + "token=" + token, Launch: base + "code=" + s.tokens.newCode(token)}, nil
}

// Show brings a delivery, or for "" the session, into view: in a visible tab if
// there is one, or else in a new one. It returns lines for the user.
func (s *Server) Show(sessionID, deliveryID string) ([]string, error) {
	to := location{sessionID, deliveryID}
	links, err := s.links(0, to, s.tokens.owner)
	switch {
	case err != nil:
		return nil, err
	case s.tabs.move(to):
		return []string{"Shown in your open tab.", links.URL}, nil
	case OpenBrowser(links.Launch, s.options.Environ):
		return []string{"Opened in your browser.", links.URL}, nil
	}
	return append([]string{"Open this link in a browser:", links.URL}, Tunnel(links.URL, s.options.Environ)...), nil
}
