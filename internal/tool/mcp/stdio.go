package mcp

import (
	"context"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/tool/stdio"
)

// process is a server that is a command. It stands in for the SDK's transport,
// which fails at a stray line on stdout, cannot give up a write to a server
// that does not read, and ends one process only.
type process struct{ *stdio.Process }

func startProcess(c config.MCPServer, o Options) (process, error) {
	p, err := stdio.Start(c.Command, o.Workspace, slices.Concat(o.Environ, c.Env), maxMessageBytes)
	return process{p}, err
}

func (p process) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p process) SessionID() string { return "" }

// Read skips what is not a message, since many servers print a banner or a log.
func (p process) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := p.ReadLine()
		if err != nil {
			return nil, err
		}
		if message, err := jsonrpc.DecodeMessage(line); err == nil {
			return message, nil
		}
		p.Skip(line)
	}
}

func (p process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return p.WriteLine(ctx, line)
}

func (p process) Close() error {
	p.HangUp()
	return nil
}

func (p process) hangUp() { p.HangUp() }

func (p process) explain(err error) error {
	return p.Explain(err, "MCP", io.EOF, sdk.ErrConnectionClosed, errClosed)
}
