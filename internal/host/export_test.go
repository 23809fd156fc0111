package host

import (
	"agent/internal/session"
	"agent/store"
)

// Journal lets a test write to an open session behind the host's back.
func Journal(s session.Held) *store.Session { return s.(held).claimed.journal }
