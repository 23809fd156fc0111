package companion

import (
	"net/http"
	"slices"
	"sync"

	"agent/internal/wire"
)

// place is where a tab should be. Either part may be empty.
type place struct {
	Session  string `json:"session"`
	Delivery string `json:"delivery"`
}

// tabs are the pages that are connected. A hidden page lets go of its stream,
// so these are the visible ones.
type tabs struct {
	mu    sync.Mutex
	sends []*wire.Send
	// start is where a new tab opens.
	start place
}

func (t *tabs) join(send wire.Send) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sends = append(t.sends, &send)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sends = slices.DeleteFunc(t.sends, func(other *wire.Send) bool { return other == &send })
	}
}

// move takes the newest tab to a place, and reports whether there was one.
func (t *tabs) move(to place) bool {
	t.mu.Lock()
	sends := slices.Clone(t.sends)
	t.mu.Unlock()
	return len(sends) > 0 && (*sends[len(sends)-1])(0, "show", to) == nil
}

func (s *Server) place(*http.Request, none) (any, error) {
	s.tabs.mu.Lock()
	defer s.tabs.mu.Unlock()
	return struct {
		place
		Workspace string `json:"workspace"`
	}{s.tabs.start, s.options.Host.Workspace()}, nil
}

// Links opens the port, as Listen does, and returns the owner's way into a session.
func (s *Server) Links(invite wire.Invite) (wire.Links, error) {
	return s.links(invite.Port, place{Session: invite.Session}, s.keys.owner)
}

func (s *Server) links(port int, start place, token string) (wire.Links, error) {
	if err := s.Listen(port); err != nil {
		return wire.Links{}, err
	}
	s.tabs.mu.Lock()
	s.tabs.start = start
	s.tabs.mu.Unlock()
	base := "http://" + s.Address() + "/#"
	return wire.Links{URL: base + "token=" + token, Launch: base + "code=" + s.keys.mint(token)}, nil
}

// Show brings a delivery, or for "" the session, into view: in a visible tab if
// there is one, or else in a new one. It returns lines for the user.
func (s *Server) Show(sessionID, deliveryID string) ([]string, error) {
	to := place{sessionID, deliveryID}
	links, err := s.links(0, to, s.keys.owner)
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
