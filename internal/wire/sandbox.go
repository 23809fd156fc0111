package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
)

// DeliverFromSandbox sends a delivery to the handler of httpapi.DeliveriesTo, which client reaches as host. It
// returns the delivery's record. A sandboxed command has no other way to its session.
func DeliverFromSandbox(ctx context.Context, client *http.Client, host, id string, delivery session.Deliver) (receipt transcript.Event, err error) {
	method, path, body := httpapi.RequestFor(id, delivery)
	encoded, err := json.Marshal(body)
	if err != nil {
		return receipt, err
	}
	req, err := http.NewRequestWithContext(ctx, method, "http://"+host+path, bytes.NewReader(encoded))
	if err != nil {
		return receipt, err
	}
	response, err := client.Do(req)
	if err != nil {
		return receipt, unreachable(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		err = json.NewDecoder(response.Body).Decode(&httpapi.Success{Data: &receipt})
		return receipt, unreachable(ctx, err)
	}
	failure := &session.Error{}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(failure) != nil {
		return receipt, fmt.Errorf("this sandbox takes no delivery: %s", response.Status)
	}
	return receipt, failure
}
