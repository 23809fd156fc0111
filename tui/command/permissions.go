package command

import (
	"slices"
	"strconv"

	"agent/internal/session"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// permission is a row of /permissions.
type permission struct {
	effect, rule, origin, about string
	// revoke is nil for a rule that cannot be removed here.
	revoke *session.Revoke
}

// showPermissions runs /permissions.
func (e *Env) showPermissions() {
	await(e, "Reading the rules", session.ReadPermissions{}, func(found session.Permissions) {
		rows := permissionRows(e.Session.Mode(), found)
		picker := &sheet.Picker{Name: "Permissions · deny beats allow, and all else asks", Source: func() (items []list.Item) {
			for i, row := range rows {
				it := option(row.effect+" "+row.rule, row.origin, "")
				it.ID = strconv.Itoa(i)
				items = append(items, it)
			}
			return items
		}}
		e.Sheets.Pick(picker, "Enter for details, or to remove", func(id string) {
			at, _ := strconv.Atoi(id)
			e.openPermission(rows[at], func() { rows = slices.Delete(rows, at, at+1) })
		})
	})
}

// permissionRows lists the mode, the rules that the user can remove here, and then the others.
func permissionRows(mode session.Mode, found session.Permissions) []permission {
	rows := []permission{{"mode ", map[session.Mode]string{
		session.Asking:         "ask where no rule allows",
		session.AcceptingEdits: "accept edits inside the workspace",
		session.Planning:       "plan: change nothing, whatever is allowed",
	}[mode], "Shift+Tab", "Shift+Tab changes the mode. A deny rule beats every mode.", nil}}
	for _, rule := range found.Grants {
		rows = append(rows, permission{"allow", rule, "this session", "You allowed this for the session.", &session.Revoke{Rule: rule}})
	}
	var configured []permission
	for _, rule := range found.Rules {
		row := permission{"allow", rule.Text, abbreviateHome(rule.Origin), "To change it, edit " + rule.Origin + " and start agent again.", nil}
		if rule.Saved {
			row.origin, row.about = "saved for this workspace", "You allowed this always, in this workspace."
			row.revoke = &session.Revoke{Rule: rule.Text, Saved: true}
			rows = append(rows, row)
			continue
		}
		if rule.Deny {
			row.effect = "deny "
		}
		configured = append(configured, row)
	}
	rows = append(rows, configured...)
	for _, rule := range []string{"read, grep, glob in the workspace, but for .env files", "ask_user, channel_list, job, skill, task, todo"} {
		rows = append(rows, permission{"allow", rule, "default", "This is built in. A deny rule in the config overrides it.", nil})
	}
	return rows
}

// openPermission shows a rule and offers to remove it. If the user does, it calls removed.
func (e *Env) openPermission(row permission, removed func()) {
	body := slices.Concat(styled.Marked("  ", styled.Plain, row.effect+" "+styled.ExactLine(row.rule), styled.Bold), styled.Paragraph(row.about))
	if row.revoke == nil {
		e.Sheets.View("Permission", body)
		return
	}
	e.Sheets.Confirm("Permission", body, sheet.Choice{Name: "Remove this rule", Do: func() {
		if !e.Notices.Report(e.do(*row.revoke)) {
			return
		}
		removed()
		e.Notices.Info("Removed " + styled.Inline(row.rule) + ".")
		if e.Fold.Running {
			e.Notices.Warn("The run in progress keeps the rule until it ends.")
		}
	}})
}
