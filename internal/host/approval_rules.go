package host

import (
	"slices"
	"strings"

	"agent/internal/session"
)

// rulesToGrant returns the approval's own rules or, if the user has edited them, those of the edited ones that the
// call needs. So an answer grants nothing that has no bearing on the call.
func (a *openApproval) rulesToGrant(edited []string) ([]string, error) {
	if len(edited) == 0 {
		return a.Grants, nil
	}
	var rules []string
	for _, rule := range edited {
		if rule := strings.TrimSpace(rule); rule != "" {
			rules = append(rules, rule)
		}
	}
	switch {
	case len(rules) == 0:
		return nil, session.Errorf(session.BadRequest, "the rule is empty")
	case len(rules) > len(a.Grants):
		return nil, session.Errorf(session.BadRequest, "there are more rules than this approval offers")
	}
	if err := a.checkRules(rules); err != nil {
		return nil, session.Errorf(session.BadRequest, "%w", err)
	}
	for i := len(rules) - 1; i >= 0 && len(rules) > 1; i-- {
		if others := slices.Concat(rules[:i], rules[i+1:]); a.checkRules(others) == nil {
			rules = others
		}
	}
	return rules, nil
}
