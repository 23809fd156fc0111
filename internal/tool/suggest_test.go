package tool

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// What is suggested must not depend on the machine's speed.
func init() { suggestionTime = time.Minute }

func TestAMissingPathGetsItsNearMatches(t *testing.T) {
	b := newBench(t, map[string]string{
		".gitignore": "build/\n", "build/out.txt": "", "src/app/main.go": "", "cmd/main.go": "", "README.md": "", "web/page.tsx": "",
		".agent/out/.gitignore": "*", ".agent/out/plot.png": "",
	})
	for name, want := range map[string]string{
		"main.go":                            "did you mean cmd/main.go or src/app/main.go?",
		"app/main.go":                        "did you mean src/app/main.go?",
		b.outside + "/repo/src/app/main.go":  "did you mean src/app/main.go?",
		b.outside + "/project/build/out.txt": "did you mean build/out.txt?",
		"web/pages.tsx":                      "did you mean web/page.tsx?",
		"readme.MD":                          "did you mean README.md?",
		"web/page.js":                        "did you mean web/page.tsx?",
		"plot.png":                           "did you mean .agent/out/plot.png?",
	} {
		b.fails("read", object{"path": name}, want)
		b.fails("grep", object{"pattern": "x", "path": name}, want)
		b.fails("edit", object{"path": name, "old_string": "a", "new_string": "b"}, want)
	}
	b.fails("grep", object{"pattern": "x", "path": "app"}, "did you mean src/app/?")
	b.fails("glob", object{"pattern": b.outside + "/src/*.go"}, "did you mean src/?")
}

func TestErrorsNameNoWithheldFile(t *testing.T) {
	b := newBench(t, map[string]string{"secrets/key.txt": "", "app/.env": "", "app/a.pem": "", "app/ok": "", "app/sub/a": "", "../outside/far": ""})
	b.rules(nil, []string{"read(secrets/**)", "read(**/*.pem)"})
	b.link("app/alias", "../secrets/key.txt")
	for _, name := range []string{"key.txt", "x/secrets/key.txt", "x/secrets", ".env", "x/app/.env", "a.pem", "alias", "x/app/alias"} {
		if _, err := b.call("read", object{"path": name}); err == nil || strings.Contains(err.Error(), "did you mean") {
			t.Errorf("reading %s gives %v", name, err)
		}
	}
	b.fails("read", object{"path": "app"}, "is a directory", "It holds: ok, sub/")
	if _, err := b.prepare("read", object{"path": b.outside}); strings.Contains(fmt.Sprint(err), "far") {
		t.Errorf("a folder that needs an approval is listed: %v", err)
	}
}
