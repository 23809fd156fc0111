package mcp

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/tool/stdio"
)

// process is the transport to a server that runs as a command. It replaces the SDK's own transport, which fails
// at a stray line on stdout, cannot abandon a write to a server that does not read, and does not end the
// server's child processes.
type process struct {
	*stdio.Process
	// traces maps the ID of each open request that is traced to its trace.
	traces  *sync.Map
	callers *callers
}

func startProcess(c config.MCPServer, o Options, cs *callers) (process, error) {
	p, err := stdio.Start(c.Command, cmp.Or(c.Dir, o.Workspace), slices.Concat(o.Environ, c.Env), maxMessageBytes)
	return process{p, new(sync.Map), cs}, err
}

func (p process) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p process) SessionID() string { return "" }

// Read returns the next message. It skips other lines, since many servers print a banner or a log.
func (p process) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := p.ReadLine()
		if err != nil {
			return nil, err
		}
		large, line := decodeLarge(line)
		message, err := jsonrpc.DecodeMessage(line)
		if err != nil {
			p.Skip(line)
			continue
		}
		p.callers.observe(message, nil)
		if response, ok := message.(*jsonrpc.Response); ok {
			if waiting, traced := p.traces.LoadAndDelete(response.ID); traced {
				waiting.(*trace).recordResult(response.Result, large)
			}
		}
		return message, nil
	}
}

func (p process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	request, isRequest := message.(*jsonrpc.Request)
	trace := traceOf(ctx)
	if trace == nil || !isRequest || !request.IsCall() {
		return p.WriteLine(ctx, line)
	}
	p.traces.Store(request.ID, trace)
	context.AfterFunc(ctx, func() { p.traces.Delete(request.ID) })
	if err := p.WriteLine(ctx, line); err != nil {
		return err
	}
	trace.recordSent(func() bool { return !p.LeftUnread(line) })
	return nil
}

func (p process) Close() error {
	p.HangUp()
	return nil
}

func (p process) shutdown() { p.HangUp() }

func (p process) explain(err error) error {
	return p.Explain(err, "MCP", io.EOF, sdk.ErrConnectionClosed, errClosed)
}
