//go:build unix

package companion

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent/internal/host"
	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/wire"
	"agent/store"
)

// process is a host with its companion. Its sessions are in data.
type process struct {
	host   *host.Host
	server *Server
}

func startProcess(t *testing.T, data string) *process {
	p := &process{}
	p.host = host.New(host.Options{
		Kind: session.Terminal, Workspace: host.Workspace{Store: store.New(data, "/work")},
		Socket: func() (string, error) { return p.server.Socket() },
	})
	p.server = New(Options{Host: p.host, DataDir: data, Approvals: true})
	t.Cleanup(func() { check(t, errors.Join(p.server.Close(), p.host.Close())) })
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// post sends a command to the port's generic route.
func (p *process) post(token, id, name, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, "http://localhost/api/sessions/"+id+"/commands/"+name, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response := httptest.NewRecorder()
	p.server.browserRoutes().ServeHTTP(response, request)
	return response
}

// declaredCommands maps the name of each command in package session to its marker.
func declaredCommands(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../internal/session/*.go")
	check(t, err)
	markers := map[string]string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		check(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.TypeSpec)
			if !ok || !spec.Name.IsExported() {
				continue
			}
			if fields, ok := spec.Type.(*ast.StructType); ok && fields.Fields.NumFields() > 0 {
				if marker, ok := fields.Fields.List[0].Type.(*ast.IndexExpr); ok {
					markers[spec.Name.Name] = marker.X.(*ast.Ident).Name
				}
			}
		}
	}
	if markers["Shell"] != "inProcess" || markers["SetMode"] != "inProcess" || markers["Decide"] != "fromApprover" || markers["Submit"] != "fromPeer" {
		t.Fatalf("the markers are %v", markers)
	}
	return markers
}

func TestEachClientCanSendOnlyTheCommandsOfItsCapabilities(t *testing.T) {
	p := startProcess(t, t.TempDir())
	socket, err := p.server.Socket()
	check(t, err)
	for name, marker := range declaredCommands(t) {
		if p.host.Command(name) == nil {
			t.Errorf("%s has no handler", name)
		}
		// The session does not exist, so a command that is allowed fails with 404.
		expect := func(client string, status int, allowed bool) {
			if want := map[bool]int{true: http.StatusNotFound, false: http.StatusForbidden}[allowed]; status != want {
				t.Errorf("%s gets %d for %s, want %d", client, status, name, want)
			}
		}
		expect("the limited token", p.post(p.server.tokens.limited, "missing", name, "").Code, marker == "fromAnyClient")
		expect("the owner's token", p.post(p.server.tokens.owner, "missing", name, "").Code, marker == "fromAnyClient" || marker == "fromApprover")
		err := wire.Client(socket).Call(t.Context(), http.MethodPost, "/api/sessions/missing/commands/"+name, nil, nil)
		expect("the socket", httpapi.Status(err), marker == "fromAnyClient" || marker == "fromPeer")
		if status := p.post("wrong", "missing", name, "").Code; status != http.StatusUnauthorized {
			t.Errorf("a wrong token gets %d for %s", status, name)
		}
	}
}

func TestOnlyWhatTheSocketAllowsIsForwardedToTheOwner(t *testing.T) {
	data := t.TempDir()
	owner, other := startProcess(t, data), startProcess(t, data)
	held, err := owner.host.Open(t.Context(), session.Open{})
	check(t, err)

	if response := other.post(other.server.tokens.limited, held.ID(), "Update", `{"title":"From afar"}`); held.Info().Title != "From afar" {
		t.Errorf("the title is %q after %s", held.Info().Title, response.Body)
	}
	var failure session.Error
	check(t, json.Unmarshal(other.post(other.server.tokens.owner, held.ID(), "Update", `{"titel":""}`).Body.Bytes(), &failure))
	if failure.Code != session.BadRequest {
		t.Errorf("an unknown field gives %+v", failure)
	}
	for _, command := range []session.Command{session.Decide{}, session.Shell{Command: "true"}, session.SetMode{Mode: session.AcceptingEdits}} {
		err := session.Do(t.Context(), other.host.Session(held.ID()), command)
		if _, owned := errors.AsType[*session.OwnedError](err); !owned {
			t.Errorf("%T gives %v", command, err)
		}
	}
}

// A marker is easy to change, and hands a power to any command that the agent runs. So these lists are spelt out.
func TestARequestCanSendOnlyTheseCommands(t *testing.T) {
	got := map[string][]string{}
	for name, marker := range declaredCommands(t) {
		got[marker] = append(got[marker], name)
	}
	for marker, want := range map[string]string{
		"fromAnyClient": "AttachUploads ChooseEffort DeleteUpload ReadAsset ReadContext ReadDeliveries ReadImage ReadMedia ReadSent Resume StartCompaction Update Withdraw",
		"fromPeer":      "Answer Deliver Note ReadActivity ReadAgent ReadFileChange ReadLiveState ReadPatch ReadPaused ReadReview ReadSpan ReadSpending ReadSubagent Snapshot Stop Submit",
		"fromApprover":  "Decide",
	} {
		slices.Sort(got[marker])
		if names := strings.Join(got[marker], " "); names != want {
			t.Errorf("the commands %s are %s, want %s", marker, names, want)
		}
	}
}

func TestTheGenericRouteKeepsTheLimitsOfTheOthers(t *testing.T) {
	p := startProcess(t, t.TempDir())
	owner, limited := p.server.tokens.owner, p.server.tokens.limited
	long := `{"decision":"deny","message":"` + strings.Repeat("a", httpapi.SmallBody) + `"}`
	if status := p.post(owner, "missing", "Decide", long).Code; status != http.StatusRequestEntityTooLarge {
		t.Errorf("a long body gets %d", status)
	}
	if status := p.post(limited, "missing", "Decide", "not JSON").Code; status != http.StatusForbidden {
		t.Errorf("a forbidden command with a bad body gets %d", status)
	}
	if status := p.post(owner, "missing", "Unknown", "").Code; status != http.StatusNotFound {
		t.Errorf("an unknown command gets %d", status)
	}
	p.server.options.Approvals = false
	if status := p.post(owner, "missing", "Decide", "").Code; status != http.StatusForbidden {
		t.Errorf("the owner's token gets %d where the browser may not approve", status)
	}
}
