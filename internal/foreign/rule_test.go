package foreign

import (
	"strings"
	"testing"
)

func TestTranslate(t *testing.T) {
	translator := Translator{Workspace: "/repo", Project: "/repo", Slash: "/repo", Home: "/home/me", Servers: []string{"my  docs"}}
	long := "mcp__db__" + strings.Repeat("x", 60)
	// An empty want means that the rule is not used.
	for effect, cases := range map[Effect]map[string]string{
		Allow: {
			"Bash": "shell", "Bash(*)": "shell", "Bash(npm run test:*)": "shell(npm run test *)", "Bash(npm *)": "shell(npm *)",
			"Bash(ls *.go:*)": `shell(ls \*.go *)`, `Bash(python -c "print\(1\)")`: `shell(python -c "print(1)")`, "Bash(:*)": "", "bash(ls)": "",
			`Bash(curl -H "Authorization: Bearer abcdef123456" x)`: "", "Bash(PGPASSWORD=hunter22 psql:*)": "",
			"Bash(* --help *)": "shell(* --help **)", "Bash(git * main)": "shell(git * main)", `Bash(ls \* *)`: `shell(ls \* *)`,
			"Edit": "edit", "Write": "edit", "Write(docs/**)": "", "Edit(src/**)": "edit(src/**)", "Edit(*.md)": "edit(**/*.md)",
			"Edit(./a.md)": "edit(a.md)", "Edit(/docs/)": "edit(docs/**)", "Edit(//tmp/x)": "edit(/tmp/x)", "Read(~/notes/*)": "read(/home/me/notes/*)",
			"Edit(.claude/**)": "", "Edit(~/.bashrc)": "", "Edit(../x/**)": "", "Edit([a)": "", "Edit(*.{a,b})": `edit(**/*.\{a,b\})`, "Grep": "",
			"WebFetch": "fetch", "WebFetch(domain:go.dev)": "fetch(go.dev)", "WebFetch(domain:go.*)": "", "WebFetch(go.dev)": "", "WebFetch(domain:)": "",
			"mcp__db": "mcp__db__*", "mcp__db__query": "mcp__db__query", "mcp__db__get_*": "mcp__db__get_*", "mcp__*": "", "mcp__db__query(x)": "",
			"*": "", "WebSearch": "", "Bash(ls": "", long: long,
		},
		Deny: {
			"Bash(curl:*)": "shell(curl *)", "Bash(npm run deploy:*)": "shell(npm run deploy *) shell(npm run deploy:*)", "bash(rm *)": "shell(rm *)",
			"Read(./.env)": "read(**/.env) edit(**/.env)", "Edit(secrets/**)": "edit(**/secrets/**)", "Edit(a/b/**)": "edit(a/b/**)",
			"Edit(/secrets/**)": "edit(secrets/**)", "Edit(build/)": "edit(**/build/**)", "Edit(../x)": "edit(/x)", "Edit(//**/.env)": "edit(/**/.env)",
			"Edit(*.{a,b})": `edit(**/*.\{a,b\}) edit(**/*.{a,b})`, "Edit(/[a)": `edit(\[a)`, "Edit(./)": "edit(**)", "Write(/go.sum)": "edit(go.sum)",
			"Edit($HOME/x)": "edit(/home/me/x)", "Bash(git\u00a0push)": "shell(git push)", "NotebookEdit": "edit(**/*.ipynb)", "WebFetch(domain:a.dev)": "fetch(a.dev) network(a.dev)",
			"WebFetch(domain:api-*.a.dev)": "fetch(*.a.dev) network(*.a.dev)", "Agent(Plan)": "task(Plan) task(plan)", "Skill(deploy *)": "skill(deploy)",
			"mcp__*": "mcp__*", "mcp__my__docs": "mcp__my_docs__*", "mcp__my__docs__drop": "mcp__my_docs__drop", "mcp__db__drop(x)": "mcp__db__drop",
			"Bash(git * push *)": "shell(git * push *)", "Web*": "fetch", long: long[:57] + "*", "Bash(run_in_background:true)": "", "Bsah(rm *)": "",
		},
		Ask: {"Read(/.env)": "read(.env)", "Bash(git push *)": "shell(git push *)", "WebFetch(domain:a.dev)": "fetch(a.dev)"},
	} {
		for rule, want := range cases {
			rules, err := translator.Translate(effect, rule)
			if got := strings.Join(rules, " "); got != want || (err != nil) != (want == "") {
				t.Errorf("%s %s gives %q and %v, want %q", effect, rule, got, err, want)
			}
		}
	}
}

func TestInASubfolderADenyRuleCoversTheProjectToo(t *testing.T) {
	translator := Translator{Workspace: "/r[1]/app", Project: "/r[1]", Slash: "/r[1]"}
	for effect, want := range map[Effect]string{Deny: `edit(a/b) edit(/r\[1\]/a/b)`, Allow: "edit(a/b)"} {
		if rules, _ := translator.Translate(effect, "Edit(./a/b)"); strings.Join(rules, " ") != want {
			t.Errorf("%s gives %q, want %q", effect, rules, want)
		}
	}
}

func TestMaskLeavesOrdinaryRulesAlone(t *testing.T) {
	for text, want := range map[string]string{
		"Bash(gh auth token:*)": "", "Bash(npm run secret:scan)": "", "Read(./secrets/**)": "", "Bash(TOKEN=$TOKEN make:*)": "", "Bash(task-runner-for-the-monorepo:*)": "",
		"API_KEY=abcdef12 make": "API_KEY=… make", "psql postgres://me:pw@db/x": "psql postgres://me:…db/x", "x --token abcdef12": "x --token …",
	} {
		if got := Mask(text); got != want && (want != "" || got != text) {
			t.Errorf("%q is masked as %q", text, got)
		}
	}
}
