package wire

import (
	"net/http"

	"agent/internal/httpapi"
	"agent/internal/session"
)

// These names have moved to the packages session and httpapi.
type (
	Code    = session.Code
	Error   = session.Error
	Message = session.Submit
	Receipt = session.Receipt
	Stop    = session.Stop
	Reply   = session.Answer
	Note    = session.Note
	Uploads = session.AttachUploads
	Change  = session.Update
	Invite  = httpapi.Invite
	Links   = httpapi.Links
	Server  = httpapi.Server
	Send    = httpapi.Send
)

const (
	BadRequest   = session.BadRequest
	Unauthorized = session.Unauthorized
	Forbidden    = session.Forbidden
	Conflict     = session.Conflict
	TooLarge     = session.TooLarge
	Unsupported  = session.Unsupported
	QueueFull    = session.QueueFull
	Busy         = session.Busy
	Internal     = session.Internal
)

var (
	Errorf         = session.Errorf
	Status         = httpapi.Status
	Respond        = httpapi.Respond
	Fail           = httpapi.Fail
	FailWith       = httpapi.FailWith
	Decode         = httpapi.Decode
	NewServer      = httpapi.NewServer
	Loopback       = httpapi.Loopback
	Stream         = httpapi.Stream
	StreamEvery    = httpapi.StreamEvery
	LastEventID    = httpapi.LastEventID
	CallbackAnswer = httpapi.CallbackAnswer
	FromPerson     = httpapi.FromPerson
	Listen         = httpapi.ListenSocket
)

func Route[In any](limit int64, do func(r *http.Request, body In) (any, error)) httpapi.Handler {
	return httpapi.Route(limit, do)
}
