package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"agent/internal/channel"
	"agent/internal/policy"
)

type object = map[string]any

// bench is a temporary workspace, with a directory beside it.
type bench struct {
	*testing.T
	env     Env
	outside string
	// from is all of a call but its arguments.
	from Call
}

func newBench(t *testing.T, files map[string]string) *bench {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{T: t, outside: filepath.Join(dir, "outside"), env: Env{
		Workspace: filepath.Join(dir, "work"),
		OutputDir: filepath.Join(dir, "output"),
		Environ:   []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"},
		Images:    true,
		Channels:  &channel.Dispatcher{},
	}}
	b.must(os.Mkdir(b.env.Workspace, 0o777))
	b.rules(nil, nil)
	for name, content := range files {
		b.put(name, content)
	}
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) rules(allow, deny []string) {
	b.Helper()
	var err error
	b.env.Policy, err = policy.New(allow, deny)
	b.must(err)
}

func (b *bench) path(name string) string { return filepath.Join(b.env.Workspace, name) }

func (b *bench) put(name, content string) {
	b.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o777))
	b.must(os.WriteFile(b.path(name), []byte(content), 0o644))
}

func (b *bench) link(name, target string) {
	b.Helper()
	b.must(os.Symlink(target, b.path(name)))
}

func (b *bench) holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.path(name)); err != nil || string(got) != want {
		b.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (b *bench) prepare(name string, args any) (*Action, error) {
	b.Helper()
	raw, isRaw := args.(json.RawMessage)
	if !isRaw {
		raw, _ = json.Marshal(args)
	}
	for _, tool := range BuiltIn(b.env) {
		if call := b.from; tool.Name == name {
			call.Arguments = raw
			return tool.Prepare(b.Context(), call)
		}
	}
	return nil, fmt.Errorf("no tool %s", name)
}

func (b *bench) prepared(name string, args object) *Action {
	b.Helper()
	action, err := b.prepare(name, args)
	b.must(err)
	if action.Preview.Title == "" {
		b.Error("the preview has no title")
	}
	return action
}

// call runs a tool as if it were approved.
func (b *bench) call(name string, args any) (Result, error) {
	b.Helper()
	action, err := b.prepare(name, args)
	if err != nil {
		return Result{}, err
	}
	result, err := action.Run(b.Context())
	if len(result.Text) > 50<<10 || !utf8.ValidString(result.Text) {
		b.Errorf("a result of %d bytes is too long or not UTF-8", len(result.Text))
	}
	return result, err
}

func (b *bench) text(name string, args object) string {
	b.Helper()
	result, err := b.call(name, args)
	b.must(err)
	return result.Text
}

func (b *bench) gives(name string, args object, want string) {
	b.Helper()
	if got := b.text(name, args); got != want {
		b.Errorf("%s %v gives\n%q, want\n%q", name, args, got, want)
	}
}

func (b *bench) fails(name string, args any, words ...string) {
	b.Helper()
	_, err := b.call(name, args)
	b.says(fmt.Sprint(err), words...)
}

func (b *bench) says(text string, words ...string) {
	b.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			b.Errorf("%q does not say %q", Clip(text, 600), word)
		}
	}
}

func (b *bench) judged(action *Action, want policy.Effect) {
	b.Helper()
	if got := b.env.Policy.Judge(action.Needs...).Effect; got != want {
		b.Errorf("%+v has effect %d, want %d", action.Needs, got, want)
	}
}

func TestDefinitionsAreSmall(t *testing.T) {
	var size int
	for _, tool := range []Tool{readTool(Env{}), writeTool(Env{}), editTool(Env{}), Shell(Env{}), grepTool(Env{}), globTool(Env{})} {
		if size += len(tool.Description) + len(tool.Schema); tool.Description == "" || !json.Valid(tool.Schema) {
			t.Errorf("%s lacks a description or a schema", tool.Name)
		}
	}
	if size > 3500 {
		t.Errorf("the definitions take %d bytes of every request", size)
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	b := newBench(t, map[string]string{"a": "x\ny\n"})
	for raw, want := range map[string]string{
		``:                          `missing properties: ["path"]`,
		`null`:                      `missing properties: ["path"]`,
		`{"path":null}`:             `missing properties: ["path"]`,
		`{"path":"a`:                "not a JSON object",
		`["a"]`:                     "not a JSON object",
		`{"path":"a","file":1}`:     `["file"]`,
		`{"path":"a","limit":"1"}`:  `limit: 1 has type "string", want "integer"`,
		`{"path":"a","limit":1e30}`: "limit",
		`{"path":"a","offset":-1}`:  "offset: minimum",
	} {
		b.fails("read", json.RawMessage(raw), want, "read(path, limit?, offset?)")
	}
	if result, err := b.call("read", json.RawMessage(`{"path":"a","limit":null,"offset":2.0}`)); err != nil || result.Text != "2\ty\n[The file has 2 lines. Showing lines 2-2.]" {
		t.Errorf("got %q, %v", result.Text, err)
	}
	if _, err := b.call("read", object{"path": []string{strings.Repeat("a", 1e6)}}); err == nil || len(err.Error()) > 500 {
		t.Error("a long argument gives no error, or a long one")
	}
}

func TestLinksAreResolvedCheckedAndShown(t *testing.T) {
	b := newBench(t, map[string]string{"../outside/key": "k", "plain": "p", "secrets/a": "s"})
	b.rules([]string{"edit(**)"}, []string{"read(secrets/**)"})
	b.link("out", b.outside)
	b.link("dangling", "../outside/new/file")
	b.link("secrets/link", "../plain")
	b.link("innocent", "secrets/a")
	b.link("loop", "loop")

	for want, action := range map[string]*Action{
		b.outside + "/key (named as out/key)":       b.prepared("read", object{"path": "out/key"}),
		b.outside + "/key":                          b.prepared("read", object{"path": "a/../../outside/key"}),
		b.outside + "/a/b":                          b.prepared("write", object{"path": "out/a/b", "content": ""}),
		b.outside + "/new/file (named as dangling)": b.prepared("write", object{"path": "dangling", "content": ""}),
		"in " + b.outside:                           b.prepared("glob", object{"pattern": "../outside/*"}),
		"k in " + b.outside:                         b.prepared("grep", object{"pattern": "k", "path": "out"}),
	} {
		b.judged(action, policy.Ask)
		b.says(action.Preview.Title, want)
	}
	b.judged(b.prepared("read", object{"path": b.path("plain")}), policy.Allow)
	for _, name := range []string{"secrets/link", "innocent", "secrets/missing"} {
		b.judged(b.prepared("read", object{"path": name}), policy.Deny)
	}
	b.fails("read", object{"path": "loop"}, "loop", "links")
}

func TestAPathThatBecomesALinkIsRefused(t *testing.T) {
	b := newBench(t, map[string]string{"dir/a": "same", "../outside/a": "same"})
	actions := []*Action{b.prepared("read", object{"path": "dir/a"}), b.prepared("write", object{"path": "dir/a", "content": "new"})}
	b.must(os.RemoveAll(b.path("dir")))
	b.link("dir", b.outside)
	for _, action := range actions {
		_, err := action.Run(b.Context())
		b.says(fmt.Sprint(err), "has moved")
	}
	b.holds("../outside/a", "same")
}

func TestEveryToolStopsWhenCancelled(t *testing.T) {
	b := newBench(t, map[string]string{"a": "x\n"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, args := range map[string]object{
		"read": {"path": "a"}, "write": {"path": "a", "content": ""}, "edit": {"path": "a", "old_string": "x", "new_string": ""},
		"shell": {"command": "echo > a"}, "grep": {"pattern": "x"}, "glob": {"pattern": "*"},
	} {
		_, err := b.prepared(name, args).Run(ctx)
		b.says(fmt.Sprint(name, err), "context canceled")
	}
	b.holds("a", "x\n")
}
