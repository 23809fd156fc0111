package companion

import "net/url"

// Origin opens a port, unless one is open already, and returns the page's origin. If the
// configured port is taken, as it is for an editor's second session, it takes a free one.
func (s *Server) Origin() (string, error) {
	err := s.Listen(0)
	if err != nil {
		s.mu.Lock()
		s.options.Port = 0
		s.mu.Unlock()
		err = s.Listen(0)
	}
	return "http://" + s.Address(), err
}

// DeliveryLink returns a link to one delivery, with the owner's token. Unlike those of Links,
// it names its own destination, so it still leads there after other links have been made.
func (s *Server) DeliveryLink(sessionID, deliveryID string) (string, error) {
	origin, err := s.Origin()
	query := url.Values{"session": {sessionID}, "delivery": {deliveryID}}
	return origin + "/?" + query.Encode() + "#token=" + s.tokens.owner, err
}
