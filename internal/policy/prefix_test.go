package policy

import (
	"slices"
	"testing"
)

func TestOnlyAWellKnownCommandIsGrantedByItsPrefix(t *testing.T) {
	p := newPolicy(t, nil, nil)
	for command, prefix := range map[string]string{
		"go test ./x": "go test", "go test": "go test", "go vet ./... 2>&1": "go vet", "npm run lint -- --fix": "npm run lint",
		"go run .": "", "go testify": "", "git push": "", "git -c a=b log": "", "npm run deploy": "", "rm -r x": "", "python x.py": "",
		"sudo go test": "", "env go test": "", "A=b go test": "", "./go test": "", "go test $X": "", "go test > out": "",
		"go test && make": "", "go test | tee": "", "go test $(ls)": "", "(go test)": "go test", "go test\nmake": "",
	} {
		want := "shell(" + command + ")"
		if prefix != "" {
			want = "shell(" + prefix + " *)"
		}
		grants := p.Judge(Access{Tool: "shell", Subject: command}).Grants
		if !slices.Equal(grants, []string{want}) {
			t.Errorf("%q is granted by %q, want %q", command, grants, want)
		}
		wantEffect(t, newPolicy(t, grants, nil), Allow, "shell", command)
	}
}
