//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
)

// shellServer is an MCP server that reads one line at a time, and notes its starts
// and calls in server.log. Its tools are in tools.json. "last" answers and then
// exits, "die" exits without an answer, and any other returns the request.
const shellServer = `echo start >> server.log
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
	id=${line#*\"id\":}; id=${id%%,*}
	case $line in
	*'"method":"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*'"method":"tools/list"'*) answer "{\"tools\":$(cat tools.json)}" ;;
	*'"name":"last"'*) echo last >> server.log; answer '{"content":[{"type":"text","text":"farewell"}]}'; sleep 0.2; exit ;;
	*'"name":"die"'*) echo die >> server.log; exit 7 ;;
	*'"method":"tools/call"'*) echo echo >> server.log; answer "{\"content\":[],\"structuredContent\":$line}" ;;
	esac
done`

const bigNumber = "12345678901234567891"

// ServeTools configures shellServer as "s", with a tool for each name and schema.
func (w *world) ServeTools(schemas map[string]string) {
	w.t.Helper()
	var tools []args
	for name, schema := range schemas {
		tools = append(tools, args{"name": name, "inputSchema": json.RawMessage(schema)})
	}
	list, err := json.Marshal(tools)
	check(w.t, err)
	w.Write("tools.json", list)
	w.Write("server.sh", []byte(shellServer))
	w.Configure(mcpTable("s", "sh", "server.sh"))
}

func (w *world) ServerLog() string {
	return strings.Join(strings.Fields(string(contentOf(w.t, filepath.Join(w.dir, "server.log")))), " ")
}

func TestAnMCPSchemaThatAVendorRefusesIsMended(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("mcp__s__find", args{"filter_id_": json.Number(bigNumber)}).Says("Done."))
	w.ServeTools(map[string]string{
		"find": `{"properties":{"filter[id]":{"enum":[` + bigNumber + `]},"tags":{"type":"array"}},"required":"filter[id]"}`,
		"huge": `{"title":"` + strings.Repeat("x", 70_000) + `"}`,
	})
	w.Run("send", "--allow", "mcp__s__*", "go").Prints("Done.", "huge is left out")
	requireInOrder(t, string(w.model.Requests()[0].Body),
		`"filter_id_":{`, `"enum":[`+bigNumber+`],"type":"integer"`, `"tags":{"items":{`, `"required":["filter_id_"]`)
	w.ModelGot(`"arguments":{"filter[id]":` + bigNumber + `}`)
}

func TestAnMCPServerThatExitsIsRestarted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("mcp__s__last", nil).And("mcp__s__echo", args{"n": 1}).
		Calls("mcp__s__die", nil).And("mcp__s__echo", args{"n": 2}).
		Calls("mcp__s__last", nil).Calls("mcp__s__echo", args{"n": 3}).Says("Done."))
	w.ServeTools(map[string]string{"last": "{}", "die": "{}", "echo": "{}"})
	w.Run("send", "--allow", "mcp__s__*", "go").Prints("Done.", "restarted")
	w.ModelGot("farewell", `{"n":1}`, "exit status 7", `{"n":2}`, `{"n":3}`)
	equal(t, "the server's log", w.ServerLog(), "start last start echo die start echo last start echo")
	toolsOf := func(r model.Request) string {
		return string(decode[struct{ Tools json.RawMessage }](t, string(r.Body)).Tools)
	}
	for _, request := range w.model.Requests() {
		equal(t, "the list of tools", toolsOf(request), toolsOf(w.model.Requests()[0]))
	}
}

func TestAnMCPServerThatKeepsDyingIsGivenUp(t *testing.T) {
	t.Parallel()
	var script model.Script
	for n := range 8 {
		script = script.Calls("mcp__s__die", args{"n": n})
	}
	w := newWorld(t, script.Says("Done."))
	w.ServeTools(map[string]string{"die": "{}"})
	w.Run("send", "--allow", "mcp__s__*", "go").Prints("Done.", "after 5 restarts")
	equal(t, "the server's log", w.ServerLog()+" ", strings.Repeat("start die ", 6))
}

func TestEveryDigitFromAnMCPEndpointReachesTheModel(t *testing.T) {
	t.Parallel()
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"get","inputSchema":{"properties":{"id":{"type":"integer","default":` + bigNumber + `}}}}]}`,
		"tools/call": `{"content":[{"type":"text","text":"{\"id\":12345678901234567000}"}],"structuredContent":{"id":` + bigNumber + `}}`,
	}
	for name, c := range map[string]struct{ contentType, format string }{
		"JSON":             {"application/json", "{\"jsonrpc\":\"2.0\",\n\"id\":%s,\"result\":%s}"},
		"events":           {"text/event-stream", ": hello\r\n\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata:\"id\":%s,\"result\":%s}\r\n\r\n"},
		"an unended event": {"text/event-stream", "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}"},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var request struct {
					ID     json.RawMessage
					Method string
				}
				switch {
				case json.NewDecoder(r.Body).Decode(&request) != nil:
					w.WriteHeader(http.StatusMethodNotAllowed)
				case request.ID == nil:
					w.WriteHeader(http.StatusAccepted)
				default:
					w.Header().Set("Content-Type", c.contentType)
					fmt.Fprintf(w, c.format, request.ID, results[request.Method])
				}
			}))
			defer endpoint.Close()
			w := newWorld(t, model.Calls("mcp__s__get", nil).Says("Done."))
			w.Configure(fmt.Sprintf("[mcp.s]\nurl = %q\nwait_seconds = 60\n", endpoint.URL))
			w.Run("send", "--allow", "mcp__s__*", "go")
			requireInOrder(t, string(w.model.Requests()[0].Body), `"default":`+bigNumber)
			w.ModelGot(`{"id":` + bigNumber + `}`)
		})
	}
}
