package program

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/transcript"
)

// uploadFactor lengthens the timeout of a send that has files.
const uploadFactor = 5

// connector is a program as one run sees it. Its calls go to whichever process is running by then.
type connector struct {
	program *program
	listing channel.Listing
}

// approver is a connector whose program declares approvals, and whose owner allows them.
type approver struct{ connector }

func (p *program) connector(listing channel.Listing) channel.Connector {
	c := connector{p, listing}
	if c.can(canApprove) {
		return approver{c}
	}
	return c
}

func (c connector) can(capability string) bool {
	return slices.Contains(c.listing.Capabilities, capability)
}

func (c connector) Listing() channel.Listing { return c.listing }

// Check tests the request against the capabilities.
func (c connector) Check(req channel.Request) error {
	switch {
	case !isID(req.Destination):
		return notID("destination")
	case req.Text != "" && !c.can(canSendText):
		return fmt.Errorf("%s takes no text, so nothing was sent", c.listing.Name)
	case len(req.Attachments) > 0 && !c.can(canSendFiles):
		return fmt.Errorf("%s takes no files, so nothing was sent", c.listing.Name)
	}
	return nil
}

func (c connector) Send(ctx context.Context, req channel.Request, files []media.File) error {
	if err := c.Check(req); err != nil {
		return err
	}
	out := output{Type: "send", Conversation: req.Destination, Text: &req.Text, ThreadID: req.ThreadID, ReplyTo: req.ReplyTo}
	timeout := c.program.owner.options.Timeout
	for _, f := range files {
		out.Files = append(out.Files, file(f))
	}
	if len(files) > 0 {
		timeout *= uploadFactor
	}
	_, err := c.call(ctx, out, timeout)
	return err
}

func (c connector) Act(ctx context.Context, conversation, action string, arguments json.RawMessage) (string, error) {
	result, err := c.call(ctx, output{Type: "action", Conversation: conversation, Action: action, Arguments: arguments}, c.program.owner.options.Timeout)
	if err != nil {
		return "", err
	}
	return cmp.Or(result, "done"), nil
}

func (c connector) call(ctx context.Context, out output, timeout time.Duration) (string, error) {
	conn := c.running(ctx)
	if conn == nil {
		return "", fmt.Errorf("%s is not running, so nothing was done", c.listing.Name)
	}
	return conn.call(ctx, out, timeout)
}

// running returns the program's connection. It waits briefly for a restart, and returns nil if none comes.
func (c connector) running(ctx context.Context) *connection {
	ctx, cancel := context.WithTimeout(ctx, c.program.owner.options.Wait)
	defer cancel()
	runs := func(s state) bool { return s.connection != nil && s.connection.ctx.Err() == nil }
	if s := c.program.await(ctx, runs); runs(s) {
		return s.connection
	}
	return nil
}

// RequestApproval ignores failures, since the user at the terminal is asked too.
func (a approver) RequestApproval(ctx context.Context, conversation string, request transcript.Approval) {
	if conn := a.running(ctx); conn != nil {
		_ = conn.write(ctx, output{Type: "approval", ID: request.ID, Conversation: conversation, Tool: request.Tool, Preview: &request.Preview})
	}
}
