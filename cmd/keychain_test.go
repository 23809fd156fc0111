package cmd

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/keychain/keychaintest"
	"agent/internal/model/modeltest"
	"agent/internal/tool/mcp/oauthtest"
	"agent/internal/workspace"
)

// userWith returns a user who has a keychain. Unlike newUser, it leaves the test to run alone.
func userWith(t *testing.T, k *keychaintest.Keychain) *user {
	u := &user{t: t, home: t.TempDir(), dir: newFolder(t), model: modeltest.Serve(t, modeltest.Says("Hi."))}
	u.env = workspace.Env{"AGENT_HOME=" + u.home, "AGENT_BASE_URL=" + u.model.URL, "AGENT_MODEL=compat/test", keychaintest.Variable + "=" + k.Address}
	return u
}

func (u *user) storesKey(key string) output {
	u.t.Helper()
	u.stdin = key
	return u.runs("login", "compat")
}

func (u *user) hasKey(want string) {
	u.t.Helper()
	c, err := config.Load(u.env.Get, u.dir)
	if err != nil {
		u.t.Fatal(err)
	}
	if e, err := c.Resolve(""); e.Key != want || want != "" && !slices.Contains(c.Keys(), want) {
		u.t.Errorf("the key is %q (%v) among %q, want %q", e.Key, err, c.Keys(), want)
	}
}

func TestKeysGoToTheKeychain(t *testing.T) {
	k := keychaintest.Start(t)
	u, other := userWith(t, k), userWith(t, k)
	withKeychain := u.env
	u.env = append(slices.Clone(u.env), "AGENT_KEYCHAIN=off")
	u.storesKey("dummy-key-in-a-file").prints(filepath.Join(u.home, "keys"))
	u.env = withKeychain
	u.hasKey("dummy-key-in-a-file")
	u.runs("send", "hello")
	if k.Calls() > 0 {
		t.Error("the keychain was asked, with no entry in it")
	}

	u.storesKey("dummy-key-of-one").prints(config.InKeychain)
	other.env = append(other.env, "AGENT_BASE_URL="+u.model.URL)
	other.hasKey("")
	other.storesKey("dummy-key-of-two")
	u.hasKey("dummy-key-of-one")
	if files := u.filesWith("dummy-key"); len(files) > 0 {
		t.Errorf("a key is in %q", files)
	}
	u.runs("login", "compat", "--remove").prints("Removed")
	u.hasKey("")
	if secrets := k.Secrets(); !slices.Equal(secrets, []string{"dummy-key-of-two"}) {
		t.Errorf("the keychain has %q", secrets)
	}
}

func TestALockedKeychain(t *testing.T) {
	k := keychaintest.Start(t)
	u := userWith(t, k)
	u.storesKey("dummy-key-of-old")
	k.SetLocked(true)
	before := k.Calls()
	u.exits(exitUsage, "send", "hello").notes("keychain is locked", "agent login compat")
	if calls := k.Calls() - before; calls != 1 {
		t.Errorf("the user was asked to unlock it %d times", calls)
	}
	u.storesKey("dummy-key-of-new").notes("a file was used", "locked")
	k.SetLocked(false)
	u.hasKey("dummy-key-of-new")
	u.runs("login", "compat", "--remove")
	if secrets := k.Secrets(); len(secrets) > 0 {
		t.Errorf("the keychain still has %q", secrets)
	}
}

func TestALockedKeyStillChoosesItsVendor(t *testing.T) {
	k := keychaintest.Start(t)
	u := userWith(t, k)
	u.env = append(u.env, "AGENT_MODEL=", "ANTHROPIC_BASE_URL="+u.model.URL, "OPENAI_BASE_URL="+u.model.URL, "OPENAI_API_KEY=dummy-key")
	u.stdin = "dummy-key-of-one"
	u.runs("login", "anthropic")
	k.SetLocked(true)
	u.exits(exitUsage, "send", "hello").notes("keychain is locked")
	if requests := u.model.Requests(); len(requests) > 0 {
		t.Error("another vendor was used")
	}
}

func TestTokensGoToTheKeychain(t *testing.T) {
	k, remote := keychaintest.Start(t), oauthtest.Start(t)
	u := userWith(t, k)
	u.runs("mcp", "add", "tracker", remote.URL)
	contains(t, "the sign-in's output", u.signsIn(remote), config.InKeychain)
	first := k.Secrets()[0]
	remote.With(func(s *oauthtest.State) { clear(s.Access) })
	u.write(filepath.Join(u.home, "config.toml"), patientServer(remote))
	u.runs("send", "hello")
	if now := k.Secrets(); len(now) != 1 || now[0] == first || !strings.Contains(now[0], oauthtest.TokenPrefix) {
		t.Errorf("after a refresh, the keychain has %q", now)
	}
	if files := u.filesWith(oauthtest.TokenPrefix); len(files) > 0 {
		t.Errorf("a token is in %q", files)
	}
	u.runs("mcp", "logout", "tracker").prints("Signed out")
	if secrets := k.Secrets(); len(secrets) > 0 {
		t.Errorf("the keychain still has %q", secrets)
	}
}
