package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// The suffixes of saved rules' files. Network rules have their own, because the first release refuses to start
// if it finds one among the others.
const (
	ruleSuffix        = ".allow"
	networkRuleSuffix = ".network"
)

// Rule is a permission rule as it is written, with where it comes from.
type Rule struct {
	Text string
	Deny bool
	// Ask marks a rule that makes a call need approval.
	Ask bool
	// Origin is the file that holds the rule.
	Origin string
	// Saved says that Allow saved the rule, so that Forget can remove it.
	Saved bool
}

// writtenRules lists the user's rules, the trusted workspace's, and those translated from other agents' files.
func (c *Config) writtenRules() (rules []Rule) {
	for _, doc := range []document{c.user, c.workspace} {
		for i, text := range slices.Concat(doc.Permissions.Allow, doc.Permissions.Deny) {
			rules = append(rules, Rule{Text: text, Deny: i >= len(doc.Permissions.Allow), Origin: doc.path})
		}
		for _, text := range doc.Permissions.Ask {
			rules = append(rules, Rule{Text: text, Ask: true, Origin: doc.path})
		}
	}
	seen := map[Rule]bool{}
	for _, rule := range c.foreign.rules {
		if !seen[rule] {
			rules = append(rules, rule)
		}
		seen[rule] = true
	}
	return rules
}

// Rules lists the rules in the files that apply, and those that Allow has saved so far.
func (c *Config) Rules() ([]Rule, error) {
	rules := c.writtenRules()
	if c.stateDir == "" {
		return rules, nil
	}
	written := len(rules)
	// An unreadable folder is no error: saved rules only allow, so missing one just means that the user is asked.
	for _, file := range slices.Concat(filesIn(c.stateDir, ruleSuffix), filesIn(c.stateDir, networkRuleSuffix)) {
		switch text, err := readFile(file); {
		case err == nil:
			rules = append(rules, Rule{Text: strings.TrimSpace(text), Origin: file, Saved: true})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("cannot read the saved rule %s: %w", file, err)
		}
	}
	slices.SortFunc(rules[written:], func(a, b Rule) int { return strings.Compare(a.Text, b.Text) })
	return rules, nil
}

// Saved returns the rules that Allow has saved so far, in any process.
func (c *Config) Saved() (texts []string, err error) {
	rules, err := c.Rules()
	for _, rule := range rules {
		if rule.Saved {
			texts = append(texts, rule.Text)
		}
	}
	return texts, err
}

// Allow saves an allow rule for this workspace. The caller must have checked the rule.
func (c *Config) Allow(rule string) error {
	if c.stateDir == "" {
		return errors.New("a rule cannot be saved here, as the workspace is temporary")
	}
	return Save(c.ruleFile(rule), strings.TrimSpace(rule)+"\n")
}

// Forget removes a rule that Allow saved.
func (c *Config) Forget(rule string) error {
	if c.stateDir != "" {
		if existed, err := remove(c.ruleFile(rule)); existed || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s is not a rule that was saved for this workspace: `agent doctor` lists each rule with its place", rule)
}

func (c *Config) ruleFile(rule string) string {
	rule, suffix := strings.TrimSpace(rule), ruleSuffix
	if strings.HasPrefix(rule, "network") {
		suffix = networkRuleSuffix
	}
	return filepath.Join(c.stateDir, digest(rule)[:32]+suffix)
}
