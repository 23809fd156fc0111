package command

import (
	"slices"
	"strconv"
	"strings"

	"agent/internal/session"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// permission is a row of /permissions.
type permission struct {
	effect, rule, origin, about string
	// revoke is nil for a row that cannot be removed here.
	revoke session.Returning[session.None]
}

var modeSummaries = map[session.Mode]string{
	session.Asking:         "ask where no rule allows",
	session.AcceptingEdits: "accept edits inside the workspace",
	session.Planning:       "plan: change nothing, whatever is allowed",
	session.Auto:           "auto: edit, and run commands in the sandbox",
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
			if at == 0 {
				e.showMode(rows[at])
				return
			}
			e.openPermission(rows[at], func() { rows = slices.Delete(rows, at, at+1) })
		})
	})
}

// permissionRows lists the mode, the rules that the user can remove here, and then the others.
func permissionRows(mode session.Mode, found session.Permissions) []permission {
	rows := []permission{{"mode ", modeSummaries[mode], "Shift+Tab", "Shift+Tab changes the mode. A deny rule beats every mode.", nil}}
	if remembered := found.RememberedMode; remembered != "" {
		rows = append(rows, permission{
			"mode ", "new sessions start in " + strings.ReplaceAll(string(remembered), "_", " "), "remembered for this workspace",
			"You chose this at an approval. If you forget it, this session keeps its mode.", session.ForgetMode{},
		})
	}
	for _, rule := range found.Grants {
		rows = append(rows, permission{"allow", rule, "this session", "You allowed this for the session.", session.Revoke{Rule: rule}})
	}
	var configured []permission
	for _, rule := range found.Rules {
		row := permission{"allow", rule.Text, abbreviateHome(rule.Origin), "To change it, edit " + rule.Origin + " and start agent again.", nil}
		if rule.Saved {
			row.origin, row.about = "saved for this workspace", "You allowed this always, in this workspace."
			row.revoke = session.Revoke{Rule: rule.Text, Saved: true}
			rows = append(rows, row)
			continue
		}
		if rule.Deny {
			row.effect = "deny "
		} else if rule.Ask {
			row.effect = "ask  "
		}
		configured = append(configured, row)
	}
	rows = append(rows, configured...)
	for _, rule := range []string{"read, grep, glob in the workspace, but for .env files", "ask_user, channel_list, job, skill, task, todo"} {
		rows = append(rows, permission{"allow", rule, "default", "This is built in. A deny rule in the config overrides it.", nil})
	}
	return rows
}

// showMode shows the mode's row, and what this machine's sandbox can do.
func (e *Env) showMode(row permission) {
	await(e, testingSandbox, session.ReadSandbox{}, func(sandbox session.Sandbox) {
		body := append(row.details(), styled.BlankRow())
		body = append(body, styled.Paragraph(aboutAuto(sandbox))...)
		if len(sandbox.Gaps) > 0 {
			body = append(body, styled.Paragraph("On this machine the sandbox has gaps:")...)
		}
		for _, gap := range sandbox.Gaps {
			body = append(body, styled.Marked("  ! ", styled.Yellow, gap, styled.Plain)...)
		}
		e.Sheets.View("Mode", body)
	})
}

func (row permission) details() []*styled.Block {
	return slices.Concat(styled.Marked("  ", styled.Plain, row.effect+" "+styled.ExactLine(row.rule), styled.Bold), styled.Paragraph(row.about))
}

// openPermission shows a rule and offers to remove it. If the user does, it calls removed.
func (e *Env) openPermission(row permission, removed func()) {
	if row.revoke == nil {
		e.Sheets.View("Permission", row.details())
		return
	}
	action, done := "Forget this mode", "This workspace no longer remembers a mode."
	_, isRule := row.revoke.(session.Revoke)
	if isRule {
		action, done = "Remove this rule", "Removed "+styled.Inline(row.rule)+"."
	}
	e.Sheets.Confirm("Permission", row.details(), sheet.Choice{Name: action, Do: func() {
		if !e.Notices.Report(e.do(row.revoke)) {
			return
		}
		removed()
		e.Notices.Info(done)
		if isRule && e.Fold.Running {
			e.Notices.Warn("The run in progress keeps the rule until it ends.")
		}
	}})
}
