package cmd

import (
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
)

func TestLoginStoresAKeyThatIsSentButNeverShown(t *testing.T) {
	const key = "dummy-key-0123456789"
	u := newUser(t, modeltest.Says("Hi.").Says("Hi."))
	u.stdin = key + "\n"
	stored := u.runs("login", "compat").prints("Stored the key for compat")
	u.runs("send", "hello")
	if got := u.model.LastRequest().Key; got != key {
		t.Errorf("the model got the key %q", got)
	}
	for _, out := range []output{stored, u.runs("doctor").prints("key from "), u.exits(exitUsage, "login", key)} {
		if strings.Contains(out.stdout+out.stderr, key) {
			t.Errorf("the key was shown: %+v", out)
		}
	}
	u.runs("login", "compat", "--remove").prints("Removed the stored key")
	u.runs("send", "hello")
	if got := u.model.LastRequest().Key; got == key {
		t.Error("the model got a key that was removed")
	}
}

func TestAWorkspacesConfigAppliesOnlyWhileItIsTrusted(t *testing.T) {
	u := newUser(t, modeltest.Calls("write", writeNote).Says("I may not.").Calls("write", writeNote).Says("Done."))
	u.write(".agent/config.toml", "[permissions]\nallow = [\"edit\"]\n")
	u.exits(exitBlocked, "send", "take a note").notes("is not trusted")
	u.exits(exitUsage, "trust").prints(`│ allow = ["edit"]`).notes("nobody can be asked here")
	u.runs("trust", "--yes")
	u.runs("send", "take a note").printsExactly("Done.\n")
	u.runs("doctor").prints("(trusted)", "allow    edit")

	u.write(".agent/config.toml", "[permissions]\nallow = [\"shell\"]\n")
	u.runs("doctor").prints("has changed since you trusted it")
	u.runs("trust", "--revoke").notes("no longer trusted")
}

func TestDoctorSaysWhereASettingComesFrom(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	file := filepath.Join(u.home, "config.toml")
	u.write(file, "effort = \"low\"\n")
	u.write("AGENTS.md", "Be brief.")
	u.runs("doctor").prints("compat/test at "+u.model.URL+" (from AGENT_MODEL)", "effort   low (from "+file+")", "reads    AGENTS.md")
	u.runs("doctor", "--effort", "HIGH").prints("effort   high (from --effort)")
	u.write(file, "efort = \"low\"\n")
	u.exits(exitUsage, "doctor").notes("config.toml:1: efort is not a setting")
}

func TestModelsListsAProvidersModels(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.runs("models", "anthropic").prints("MODEL", "anthropic/claude")
	u.runs("models", "--json").prints(`"model":"compat/test"`)
	u.exits(exitUsage, "models", "nope").notes(`there is no provider "nope"`)
}

func TestGuestCodesAreMadeListedAndRevoked(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.write(filepath.Join(u.home, "config.toml"), "[guest.routes.support]\n")
	u.exits(exitUsage, "guest", "gate", "sales", "on").notes("the routes are support")
	u.runs("guest", "gate", "support", "on")
	u.runs("guest", "code", "new", "support", "--label", "Acme").prints("support").notes("expires never")
	listed := u.runs("guest", "code", "list", "support").prints("Acme").notes("The gate is on. Codes: 1.")
	id := strings.Fields(strings.Split(listed.stdout, "\n")[1])[0]
	u.runs("guest", "code", "revoke", "support", id)
	u.runs("guest", "code", "list", "support").notes("Codes: 0.")
	u.runs("guest", "invite", "support", "--json").prints(`"recipient"`)
}
