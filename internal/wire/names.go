package wire

import "agent/internal/session"

// The end-to-end tests call the socket with these names.

// Parcel is the body of a delivery.
type Parcel = session.Deliver

// NotFound is the code of a missing session or route.
const NotFound = session.NotFound

// Is reports whether err is a refusal with the code.
func Is(err error, code session.Code) bool { return session.Is(err, code) }
