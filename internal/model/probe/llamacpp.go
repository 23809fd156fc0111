package probe

import (
	"context"
	"net/url"
)

// queryLlamaCpp reads /props, which reports the window of one slot. That is what a single request can use.
// A server with several models needs the model's name, and other servers ignore it.
func (s *Server) queryLlamaCpp(ctx context.Context, _ modelInfo) (modelInfo, error) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}
	if err := s.call(ctx, queryTimeout, "/props?model="+url.QueryEscape(s.endpoint.ID), nil, &props); err != nil {
		return modelInfo{}, err
	}
	if props.Settings.Window <= 0 {
		return modelInfo{}, errNotServed
	}
	vision := props.Modalities.Vision
	return modelInfo{window: props.Settings.Window, noImages: vision != nil && !*vision}, nil
}
