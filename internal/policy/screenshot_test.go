package policy

import (
	"slices"
	"testing"
)

func screenshotOf(target string) Access {
	if u, err := ParseURL(target); err == nil {
		return Screenshot(u)
	}
	return Access{Tool: screenshot, Subject: target, Workspace: "/home/u/work"}
}

func TestAScreenshotRuleNamesAServerOrFiles(t *testing.T) {
	targets := []string{"http://localhost:3000/a", "http://127.0.0.1:3000/b", "http://[::1]:3000/", "http://app.localhost:3000/", "http://localhost:4000/a", "docs/a.html", "b.html"}
	for rule, want := range map[string][]string{
		"screenshot":                          targets,
		"screenshot(*)":                       targets,
		"screenshot(localhost:*)":             targets[:5],
		"screenshot(http://127.0.0.1:3000/*)": targets[:4],
		"screenshot([::1]:3000)":              targets[:4],
		"screenshot(localhost:3000/a)":        targets[:1],
		"screenshot(**)":                      targets[5:],
		"screenshot(docs/)":                   targets[5:6],
		"screenshot(b.html)":                  targets[6:],
		"fetch":                               nil,
	} {
		allowing, denying := newPolicy(t, []string{rule}, nil), newPolicy(t, nil, []string{rule})
		for _, target := range targets {
			allowed, denied := allowing.Judge(screenshotOf(target)).Effect == Allow, denying.JudgeIn(Auto, screenshotOf(target)).Effect == Deny
			if matches := slices.Contains(want, target); allowed != matches || denied != matches {
				t.Errorf("%s allows %s: %v, and denies it: %v", rule, target, allowed, denied)
			}
		}
	}
	if _, err := New([]string{"screenshot(https://go.dev/*)"}, nil); err == nil {
		t.Error("a rule for another host is accepted")
	}
}

func TestAScreenshotAsksInEveryModeButAuto(t *testing.T) {
	p := newPolicy(t, nil, nil)
	for target, rule := range map[string]string{
		"http://127.0.0.1:3000/a?b": "screenshot(http://localhost:3000/*)", "docs/a.html": "screenshot(**)", "/added/[a].html": `screenshot(/added/\[a\].html)`,
	} {
		need := screenshotOf(target)
		for _, mode := range []Mode{Asking, AcceptingEdits, Planning} {
			if verdict := p.JudgeIn(mode, need); verdict.Effect != Ask || !slices.Equal(verdict.Grants, []string{rule}) {
				t.Errorf("%s in %s: %+v", target, mode, verdict)
			}
		}
		if err := p.CheckGrants([]string{rule}, need); err != nil || p.JudgeIn(Auto, need).Effect != Allow {
			t.Errorf("%s is not allowed by its rule (%v), or in auto", target, err)
		}
	}
}
