package policy

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnAskRuleBeatsAllowRulesAndModes(t *testing.T) {
	p, _ := New([]string{"shell(git *)"}, []string{"shell(git push --force *)"})
	p, err := p.Asking([]string{"shell(git push *)", "read(private/**)"})
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []Mode{Asking, Auto} {
		for command, want := range map[string]Effect{"git status": Allow, "git status && git push": Ask, "git push --force": Deny} {
			got := p.JudgeIn(mode, Access{Tool: shell, Subject: command})
			if got.Effect != want || got.MustAsk() != (want == Ask) || got.Grants != nil {
				t.Errorf("in %s, %s gets %+v", mode, command, got)
			}
		}
	}
	if !p.Withholds(Access{Tool: read, Subject: "private/a"}) || p.Withholds(Access{Tool: read, Subject: "a"}) {
		t.Error("a search must skip just the files that an ask rule names")
	}
	if _, err := p.Asking([]string{"network(go.dev)"}); err == nil {
		t.Error("an ask rule for a host was accepted")
	}
}

func TestDeniesACommandThatNamesADeniedFile(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.WriteFile(filepath.Join(dir, "a.pem"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	deny := []string{"read(*.pem)", "read(db/secret)", "edit(go.sum)"}
	plain, _ := New([]string{"shell"}, deny)
	p, err := plain.CheckingOperands(dir, deny)
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]Effect{
		"cat a.pem": Deny, "head -n 1 ./a.pem | wc": Deny, "cat *": Deny, "wc < a.pem": Deny, "cd db && tail secret": Deny, "sh -c 'cat \"a.pem\"'": Deny,
		"grep x " + filepath.ToSlash(dir) + "/a.pem": Deny, "echo >> go.sum": Deny, "sed -i s/a/b/ go.sum": Deny, "cp x go.sum": Deny,
		"cat go.sum": Allow, "grep a.pem README": Allow, "echo a.pem": Allow, "cp go.sum x": Allow, "ls db": Allow,
	} {
		need := Access{Tool: shell, Subject: command}
		if got := p.Judge(need).Effect; got != want || plain.Judge(need).Effect != Allow {
			t.Errorf("%s gets %v, want %v", command, got, want)
		}
	}
}

func TestOtherAgentsSettingsAreGuarded(t *testing.T) {
	p, _ := New([]string{"edit", "edit(**)"}, nil)
	for _, name := range setupFiles {
		if p.JudgeIn(AcceptingEdits, Access{Tool: edit, Subject: "app/" + name}).Effect != Ask {
			t.Errorf("%s can be edited unasked", name)
		}
	}
}
