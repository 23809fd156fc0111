package tui

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/gdamore/tcell/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
)

// withServer configures the MCP server "plots", which refuses all requests while down is set.
func (u *user) withServer(down *atomic.Bool) {
	var chart bytes.Buffer
	u.must(png.Encode(&chart, image.NewGray(image.Rect(0, 0, 8, 8))))
	server := sdk.NewServer(&sdk.Implementation{Name: "plots"}, nil)
	server.AddTool(&sdk.Tool{Name: "draw", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{
				&sdk.TextContent{Text: "Here it is."}, &sdk.ImageContent{Data: chart.Bytes(), MIMEType: "image/png"},
			}}, nil
		})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	u.t.Cleanup(endpoint.Close)
	servers := mcp.Start([]config.MCPServer{{Name: "plots", URL: endpoint.URL, Wait: patience, Timeout: patience}}, mcp.Options{Workspace: u.workspace})
	u.t.Cleanup(servers.Close)
	u.servers = servers
	u.agent.MCP = func(ctx context.Context, env tool.Env) ([]tool.Tool, []error) { return servers.Tools(ctx, env), nil }
}

func TestAFailedServerIsANoticeAndCanBeRestarted(t *testing.T) {
	t.Parallel()
	u := prepare(t)
	var down atomic.Bool
	down.Store(true)
	u.withServer(&down)
	u.Start().Sees("MCP server plots failed (see /mcp)")
	u.Submit("/mcp")
	u.Sees("✗ plots  failed · ")
	down.Store(false)
	u.Press(tcell.KeyCtrlR)
	u.Sees("✓ plots  ready · 1 tool")
	u.Press(tcell.KeyEnter)
	u.Sees("MCP server plots · ready", "mcp__plots__draw")
}

func TestAServersImageIsViewedInTheBrowser(t *testing.T) {
	t.Parallel()
	u := prepare(t,
		calls("channel_send", args{"channel": "builtin.web", "text": "An older delivery."}),
		calls("mcp__plots__draw", args{"title": "a <b>", "size": 2, "series": []int{1, 2}}), says("Drawn."))
	u.withServer(new(atomic.Bool))
	u.Start().Submit("go")
	u.Allow("An older delivery.")
	u.Allow("? plots/draw")
	u.Sees(`✓ plots/draw size=2 series=[1,2] title="a <b>"`, "│ Here it is.\n  │ ▪ draw.png  image/png · ", "│ Ctrl+O to view", "Drawn.")
	u.Press(tcell.KeyCtrlO)
	if delivery := <-u.browser.shown; delivery != "" {
		t.Errorf("Ctrl+O showed the delivery %q, not the session", delivery)
	}
}
