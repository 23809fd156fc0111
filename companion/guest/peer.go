package guest

import (
	"context"
	"errors"
	"net/http"

	"agent/internal/host"
	"agent/internal/wire"
)

const (
	peerPath = "/peer/guest/"
	// peerBody has room for a long reply, whose JSON can take six bytes for one.
	peerBody = 6 * host.MaxPrompt
)

type none struct{}

// errand is work on the guest file, which is done by whichever process holds that.
type errand[In, Out any] struct {
	name string
	do   func(*desk, In) (Out, error)
}

// run tries once.
func (e errand[In, Out]) run(ctx context.Context, c *Chat, in In) (out Out, err error) {
	if doors := c.doors.Load(); doors != nil {
		return e.do(doors.desk, in)
	}
	d, listener, err := c.open(ctx)
	if err != nil {
		return out, err
	}
	if d != nil {
		out, err = e.do(d, in)
		return out, errors.Join(err, d.file.Close())
	}
	client := wire.Client(listener.Socket)
	if !client.Answers(ctx, lockPatience) {
		return out, wire.Errorf(wire.Busy, "process %d serves the guest chat, and does not answer", listener.PID)
	}
	err = client.Call(ctx, http.MethodPost, peerPath+e.name, in, &out)
	return out, err
}

func (e errand[In, Out]) serve(c *Chat, mux *http.ServeMux) {
	mux.Handle("POST "+peerPath+e.name, ownerRoute(peerBody, func(_ *http.Request, in In) (any, error) {
		doors := c.doors.Load()
		if doors == nil {
			return nil, wire.Errorf(wire.Busy, "the guest chat has just stopped: try again")
		}
		return e.do(doors.desk, in)
	}))
}

// PeerRoutes adds what other processes forward to the one that listens.
func (c *Chat) PeerRoutes(mux *http.ServeMux) {
	for _, e := range []interface{ serve(*Chat, *http.ServeMux) }{finding, sending, asking, erasing, readingGate, settingGate, minting, revoking, inviting} {
		e.serve(c, mux)
	}
}

// ownerRoute is for the user's own callers, who are told a failure in full.
func ownerRoute[In any](limit int64, do func(*http.Request, In) (any, error)) http.HandlerFunc {
	route := wire.Route(limit, do)
	return func(w http.ResponseWriter, r *http.Request) {
		if err := route(w, r); err != nil {
			wire.Fail(w, host.Explain(err))
		}
	}
}
