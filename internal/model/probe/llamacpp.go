package probe

import (
	"context"
	"net/url"
)

// askLlamaCpp reads /props. Its window is that of one slot, which is what a request
// gets. A server with several models needs the model's name, and any other ignores it.
func (s *Server) askLlamaCpp(ctx context.Context, _ facts) (facts, error) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}
	if err := s.call(ctx, patience, "/props?model="+url.QueryEscape(s.endpoint.ID), nil, &props); err != nil {
		return facts{}, err
	}
	if props.Settings.Window <= 0 {
		return facts{}, errNotServed
	}
	vision := props.Modalities.Vision
	return facts{window: props.Settings.Window, blind: vision != nil && !*vision}, nil
}
