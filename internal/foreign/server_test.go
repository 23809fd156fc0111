package foreign

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"agent/internal/setup"
)

func TestExpandsEachEditorsVariables(t *testing.T) {
	scope := Scope{Project: "/repo", Home: "/home/me", Lookup: Variable.String}
	for text, want := range map[string]string{
		"${A}": "${A}", "${env:A}": "${A}", "${A:-${B:-x}}": "${A:-${B:-x}}", "${workspaceFolder}/x": "/repo/x", "${workspaceFolderBasename}": "repo",
		"${userHome}": "/home/me", "${CLAUDE_PROJECT_DIR:-.}": "/repo", "${input:api-key}": "${API_KEY}", "${input:port}": "${PORT:-80}",
		"$A ${1} ${": "$A ${1} ${",
	} {
		s, err := Server{Command: []string{text}, Inputs: map[string]string{"port": "80"}}.Expand(scope)
		if err != nil || s.Command[0] != want {
			t.Errorf("%s gives %q and %v, want %q", text, s.Command, err, want)
		}
	}
	if _, err := (Server{URL: "${config:a.b}"}).Expand(scope); err == nil {
		t.Error("an editor's setting was accepted")
	}
}

func TestOneBadServerCostsOnlyItself(t *testing.T) {
	var report setup.File
	servers, err := ParseServers(`{ // a comment
		"servers": {
			"good": {"command": "run", "args": ["--port", 80, "http://x//y"], "gallery": true,},
			"args": {"command": "run", "args": [{}]}, "empty": {}, "off": {"command": "run", "disabled": true},
			/* older */ "socket": {"type": "ws", "url": "ws://localhost"},
		},
		"stray": {"command": "run"},
	}`, &report)
	if err != nil || len(servers) != 1 || !slices.Equal(servers[0].Command, []string{"run", "--port", "80", "http://x//y"}) {
		t.Fatalf("got %+v and %v", servers, err)
	}
	warns := map[string]bool{}
	for _, part := range report.Unused {
		warns[strings.TrimPrefix(part.What, "the MCP server ")] = part.Warn
	}
	if want := map[string]bool{"args": true, "empty": true, "stray": true, "off": false, "socket": false, "good.gallery": false}; !maps.Equal(warns, want) {
		t.Errorf("the report is %v, want %v", warns, want)
	}
}

func TestASyntaxErrorNamesItsLineAndQuotesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"{\n// x\n\"a\": secret}": "line 3 is not valid JSON", "{\"a\": /*": "line 1 is not valid JSON",
		"[]": "it is not a JSON object of the expected shape", strings.Repeat("[", 1<<20): "line 1 is not valid JSON",
	} {
		if _, err := ParseServers(text, &setup.File{}); err == nil || err.Error() != want {
			t.Errorf("%.20q gives %v, want %s", text, err, want)
		}
	}
}

func TestServerName(t *testing.T) {
	for name, want := range map[string]string{"github": "github", "My Server": "My_Server", "@acme/db.v2": "acme_db_v2", "a__b_": "a_b"} {
		if got := ServerName(name); got != want {
			t.Errorf("%s becomes %s, want %s", name, got, want)
		}
	}
	long := "io.github.someone/" + strings.Repeat("x", 30)
	if a, b := ServerName(long+"1"), ServerName(long+"2"); a == b || len(a) > maxServerName || a != ServerName(sanitize(long+"1", "")) {
		t.Errorf("long names become %s and %s", a, b)
	}
}

func TestParseEnvFile(t *testing.T) {
	got := ParseEnvFile("# note\nexport A = 1 # one\nB=\"x #\\n\\\"y\" # two\nC='a\nb'\nD=\nnot a line\nE=a=b")
	if want := map[string]string{"A": "1", "B": "x #\n\"y", "C": "a\nb", "D": "", "E": "a=b"}; !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACodexServerWhoseListOfToolsCannotBeReadIsNotUsed(t *testing.T) {
	for _, key := range []string{"enabled_tools", "disabled_tools"} {
		var report setup.File
		servers, err := ParseCodexConfig("[mcp_servers.db]\ncommand = 'db'\n"+key+" = [{name = 'query'}]", &report)
		if err != nil || len(servers) != 0 || len(report.Unused) != 1 || !report.Unused[0].Warn {
			t.Errorf("%s gives %+v, %+v and %v", key, servers, report, err)
		}
	}
}
