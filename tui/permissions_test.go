package tui

import (
	"slices"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/internal/session"
	"agent/internal/transcript"
)

// ruleBook is rules without their files.
type ruleBook []config.Rule

func (b *ruleBook) Rules() ([]config.Rule, error) { return *b, nil }

func (b *ruleBook) Allow(rule string) error {
	*b = append(*b, config.Rule{Text: rule, Saved: true})
	return nil
}

func (b *ruleBook) Forget(rule string) error {
	*b = slices.DeleteFunc(*b, func(r config.Rule) bool { return r.Text == rule })
	return nil
}

func TestPermissionsAreListedAndARevokedGrantAsksAgain(t *testing.T) {
	t.Parallel()
	u := prepare(t, runs("echo hi"), says("Once."), runs("echo hi"))
	u.rules = ruleBook{{Text: "read(secrets/**)", Deny: true, Origin: "/etc/config.toml"}, {Text: "shell(make)", Saved: true}}
	u.Start().Submit("greet")
	u.Sees(armedHint)
	call(u, session.Decide{ApprovalID: recorded[transcript.Approval](u)[0].ID, Choice: transcript.AllowSession})
	u.Sees("Once.", idleHint)

	u.Submit("/permissions")
	u.Sees("ask where no rule allows", "shell(echo hi)", "this session", "deny  read(secrets/**)", "/etc/config.toml", "saved for", "default")
	u.Submit("secrets")
	u.Sees("To change it, edit /etc/config.toml")
	u.Press(tcell.KeyEsc)
	for _, rule := range []string{"shell(make)", "shell(echo hi)"} {
		u.Press(tcell.KeyCtrlU)
		u.Submit(rule)
		u.Confirms("Remove this rule", 1)
		u.Sees("Removed " + rule)
	}
	u.Press(tcell.KeyEsc)
	u.Submit("/permissions")
	u.Sees("read(secrets/**)")
	u.SeesNo("shell(")
	u.Press(tcell.KeyEsc)
	u.Submit("again")
	u.Sees("echo hi", armedHint)
}
