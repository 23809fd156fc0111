package exchange

import (
	"net"
	"testing"

	"agent/internal/config"
	"agent/internal/model"
)

func TestAnUnknownHostIsNotTriedAgain(t *testing.T) {
	unknownHost := &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", IsNotFound: true}}
	if got := explain(config.Endpoint{}, model.Request{}, unknownHost); got.Fault != model.Permanent {
		t.Errorf("got %+v", got)
	}
}
