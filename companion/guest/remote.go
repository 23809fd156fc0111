package guest

import (
	"context"
	"errors"
	"net/http"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/wire"
)

const (
	peerPath = "/peer/guest/"
	// maxPeerBody has room for a long reply, in which JSON escapes can turn one byte into six.
	maxPeerBody = 6 * session.MaxPrompt
)

type none struct{}

// remoteCall is an operation on the guest file, which runs in whichever process holds the file.
type remoteCall[In, Out any] struct {
	name string
	do   func(*guestStore, In) (Out, error)
}

// run performs the call here if this process listens or the guest file is free, and otherwise forwards it to
// the listening process. It does not retry.
func (e remoteCall[In, Out]) run(ctx context.Context, c *Chat, in In) (out Out, err error) {
	if s := c.listening.Load(); s != nil {
		return e.do(s.guestStore, in)
	}
	g, listener, err := c.open(ctx)
	if err != nil {
		return out, err
	}
	if g != nil {
		out, err = e.do(g, in)
		return out, errors.Join(err, g.file.Close())
	}
	client := wire.Client(listener.Socket)
	if !client.Answers(ctx, lockTimeout) {
		return out, session.Errorf(session.Busy, "process %d serves the guest chat, and does not answer", listener.PID)
	}
	err = client.Call(ctx, http.MethodPost, peerPath+e.name, in, &out)
	return out, err
}

func (e remoteCall[In, Out]) serve(c *Chat, mux *http.ServeMux) {
	mux.Handle("POST "+peerPath+e.name, httpapi.Route(maxPeerBody, func(_ *http.Request, in In) (any, error) {
		s := c.listening.Load()
		if s == nil {
			return nil, session.Errorf(session.Busy, "the guest chat has just stopped: try again")
		}
		return e.do(s.guestStore, in)
	}))
}

// PeerRoutes adds the socket routes through which other processes forward their calls to this one.
func (c *Chat) PeerRoutes(mux *http.ServeMux) {
	for _, e := range []interface{ serve(*Chat, *http.ServeMux) }{findCall, sendCall, askCall, eraseCall, gateCall, setGateCall, newCodeCall, revokeCodeCall, inviteCall} {
		e.serve(c, mux)
	}
}
