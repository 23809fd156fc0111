package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agent/internal/foreign"
)

const (
	// trustSuffix ends the name of the record of one SetupFile. The first release does not look at such files.
	trustSuffix = ".setup"
	// declinedPrefix starts a record that says not to ask about that content again.
	declinedPrefix = "declined "
)

// SetupFile is a file of another agent in the workspace's repository that grants or runs something.
type SetupFile struct {
	Path string
	// Grants has a line for each thing that the file grants or runs. They may come from anyone, so they are not safe to print.
	Grants []string
	// Trusted says that the user has trusted exactly these grants. Only then do they apply.
	Trusted bool
	// Changed says that the user has trusted other grants from this file.
	Changed bool
	// Declined says that the user does not want to be asked about these grants again.
	Declined bool

	record, digest string
}

// checkTrust decides whether a file's grants apply. Trust is for what a file grants, not for its text, so that
// adding a deny rule asks nothing. It is kept for the repository, so that it holds in a subfolder.
func (c *Config) checkTrust(file *foreignFile) {
	file.applies = true
	if file.project == "" {
		return
	}
	grants, labels := c.describeGrants(file)
	if len(grants) == 0 {
		return
	}
	content, _ := json.Marshal([]any{file.settings.Grants, file.servers}) // These types always marshal.
	f := SetupFile{
		Path: file.report.Path, Grants: grants, digest: digest(string(content)),
		record: filepath.Join(stateFolder(c.DataDir, c.foreign.root), digest(file.report.Path)[:32]+trustSuffix),
	}
	recorded, _ := readFile(f.record) // If the record cannot be read, the file is not trusted.
	recorded = strings.TrimSpace(recorded)
	f.Trusted, f.Declined = recorded == f.digest, recorded == declinedPrefix+f.digest
	f.Changed = recorded != "" && !f.Trusted && !strings.HasPrefix(recorded, declinedPrefix)
	c.Setup, file.applies = append(c.Setup, f), f.Trusted
	if f.Trusted {
		return
	}
	why := "the file is not trusted: see `agent trust`"
	if f.Changed {
		why = "the file has changed since you trusted it: see `agent trust`"
	}
	for _, label := range labels {
		file.report.Skip(label, why)
	}
}

// describeGrants describes each thing that a file grants or runs twice: in full for the question of trust,
// and by a label that holds no secret.
func (c *Config) describeGrants(file *foreignFile) (grants, labels []string) {
	add := func(label, format string, args ...any) {
		labels, grants = append(labels, label), append(grants, fmt.Sprintf(format, args...))
	}
	s := file.settings
	for _, t := range file.allow {
		add(describeRule(t.effect, t.written), "allows %s, as %s", t.written, strings.Join(t.rules, ", "))
	}
	if s.Mode != "" {
		add("the mode "+s.Mode, "starts sessions in the mode %s", s.Mode)
	}
	for _, folder := range s.Folders {
		add("the added folder "+folder, "treats %s as a part of the workspace", c.pathIn(file, folder))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		add("the variable "+name, "sets %s for commands, hooks and MCP servers", showValue(name, "=", s.Env[name]))
	}
	if s.NoHooks {
		add("disableAllHooks", "turns off the hooks of all of Claude Code's files")
	}
	for _, hook := range file.hooks {
		add(hook.Label(), "runs the hook %s", hook)
	}
	for _, server := range file.servers {
		// The variables stay as references, so that the user sees which are handed over, and none is printed.
		shown, _ := server.Expand(foreign.Scope{Project: file.project, Home: c.Home(), Lookup: foreign.Variable.String})
		add(server.Label(), "%s", describeForeignServer(shown))
	}
	return grants, labels
}

func describeForeignServer(s foreign.Server) string {
	text, values, separator := "connects to "+s.Label()+": "+s.URL, s.Headers, ": "
	if s.URL == "" {
		text, values, separator = "starts "+s.Label()+":", s.Env, "="
		for _, word := range s.Command {
			if word == "" || strings.ContainsAny(word, " \t\n") {
				word = strconv.Quote(word)
			}
			text += " " + word
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text += ", with " + showValue(name, separator, values[name])
	}
	if s.OAuth.ClientID+s.OAuth.ClientSecret != "" {
		text += ", signing in with " + showValue("client_id", "=", s.OAuth.ClientID) + " " + showValue("client_secret", "=", s.OAuth.ClientSecret)
	}
	if s.EnvFile != "" {
		text += ", with the variables in " + s.EnvFile
	}
	if s.Dir != "" {
		text += ", in " + s.Dir
	}
	return text
}

// showValue writes a variable or a header. It hides a token, but nothing that could be a command or a reference.
func showValue(name, separator, value string) string {
	if strings.ContainsAny(strings.TrimPrefix(value, "Bearer "), " \t\n$;|&`") {
		return name + separator + value
	}
	return foreign.Mask(name + separator + value)
}

// trustSetup records that the user trusts each of the files in Setup.
func (c *Config) trustSetup() error {
	for _, file := range c.Setup {
		if err := Save(file.record, file.digest+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// Decline records that the user does not want to be asked again about the untrusted files in Setup, until they change.
func (c *Config) Decline() (err error) {
	for _, file := range c.Setup {
		if !file.Trusted {
			err = errors.Join(err, Save(file.record, declinedPrefix+file.digest+"\n"))
		}
	}
	return err
}

// revokeSetup takes back the trust in the other agents' files of the repository that holds workspace.
func revokeSetup(dataDir, workspace string) (had bool, err error) {
	for _, record := range filesIn(stateFolder(dataDir, repositoryRoot(workspace)), trustSuffix) {
		text, _ := readFile(record) // A record that cannot be read gave no trust.
		had = had || text != "" && !strings.HasPrefix(text, declinedPrefix)
		_, removeErr := remove(record)
		err = errors.Join(err, removeErr)
	}
	return had, err
}
