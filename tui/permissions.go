package tui

import (
	"context"
	"slices"
	"strconv"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/tui/styled"
)

// Rules is the permission rules that outlast a session.
type Rules interface {
	Rules() ([]config.Rule, error)
	// Forget removes a saved one.
	Forget(rule string) error
}

// granter is the part of a Session that has rules of its own.
type granter interface {
	Grants() ([]string, error)
	Revoke(rule string) error
}

// permission is a row of /permissions.
type permission struct {
	effect, rule, origin, about string
	// remove is nil for one that is changed elsewhere.
	remove func(rule string) error
}

func (c *controller) showPermissions() {
	c.await("Reading the rules", func(context.Context) (func(), error) {
		rows, err := c.permissions()
		p := &picker{name: "Permissions · deny beats allow, and all else asks"}
		p.source = func() (items []item) {
			for i, row := range rows {
				it := option(row.effect+" "+row.rule, row.origin, "")
				it.id = strconv.Itoa(i)
				items = append(items, it)
			}
			return items
		}
		p.actions = []action{{tcell.KeyEnter, "Enter for details, or to remove", func(id string) {
			at, _ := strconv.Atoi(id)
			c.openPermission(rows[at], func() { rows = slices.Delete(rows, at, at+1) })
		}}}
		return func() { c.pick(p) }, err
	})
}

// permissions has first what the user is likeliest to have come for.
func (c *controller) permissions() ([]permission, error) {
	grants, err := c.session.Grants()
	var rules []config.Rule
	if err == nil && c.options.Rules != nil {
		rules, err = c.options.Rules.Rules()
	}
	mode := map[policy.Mode]string{
		policy.Asking:         "ask where no rule allows",
		policy.AcceptingEdits: "accept edits inside the workspace",
		policy.Planning:       "plan: change nothing, whatever is allowed",
	}[c.session.Mode()]
	rows := []permission{{"mode ", mode, "Shift+Tab", "Shift+Tab changes the mode. A deny rule beats every mode.", nil}}
	slices.Sort(grants)
	for _, rule := range slices.Compact(grants) {
		rows = append(rows, permission{"allow", rule, "this session", "You allowed this for the session.", c.session.Revoke})
	}
	var written []permission
	for _, rule := range rules {
		row := permission{"allow", rule.Text, abbreviated(rule.Origin), "To change it, edit " + rule.Origin + " and start agent again.", nil}
		if rule.Deny {
			row.effect = "deny "
		}
		if rule.Saved {
			rows = append(rows, permission{"allow", rule.Text, "saved for this workspace", "You allowed this always, in this workspace.", c.options.Rules.Forget})
		} else {
			written = append(written, row)
		}
	}
	rows = append(rows, written...)
	for _, rule := range []string{"read, grep, glob in the workspace, but for .env files", "ask_user, channel_list, job, skill, task, todo"} {
		rows = append(rows, permission{"allow", rule, "default", "This is built in. A deny rule in the config overrides it.", nil})
	}
	return rows, err
}

func (c *controller) openPermission(row permission, removed func()) {
	body := slices.Concat(marked("  ", styled.Plain, row.effect+" "+exactLine(row.rule), styled.Bold), paragraph(row.about))
	if row.remove == nil {
		c.view("Permission", body)
		return
	}
	c.confirm("Permission", body, outcome{"Remove this rule", func() {
		if !c.notices.report(row.remove(row.rule)) {
			return
		}
		removed()
		if c.notices.say(styled.Dim, "Removed "+inline(row.rule)+"."); c.fold.Running {
			c.notices.warn("The run in progress keeps the rule until it ends.")
		}
	}})
}
