//go:build unix

package sandbox

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestASecretIsMaskedEvenIfItArrivesInPieces(t *testing.T) {
	var output strings.Builder
	input := iotest.OneByteReader(strings.NewReader("a secret-one, secret-one-two, ssecret-one and secret-o"))
	newMasker([]string{"secret-one", "secret-one-two"}).copy(&output, input)
	if want := strings.ReplaceAll("a *, *, s* and secret-o", "*", maskText); output.String() != want {
		t.Errorf("got %q, want %q", output.String(), want)
	}
}

func TestOnlyValuesThatMayBeSecretAreMaskedAlone(t *testing.T) {
	for line, want := range map[string]string{
		`export API_KEY="abc 123" # note`:        "abc 123",
		"DB_PASSWORD=letmein":                    "letmein",
		"URL=postgres://me:pw@localhost/db # it": "postgres://me:pw@localhost/db",
		"token: abc123":                          "abc123",
		"MODE=development":                       "",
		"URL=http://localhost:3000":              "",
	} {
		if got := secretsInLine(line); got[0] != line || strings.Join(got[1:], "") != want {
			t.Errorf("%s gave %q, want the line and %q", line, got, want)
		}
	}
}

func TestHarmfulGitSettingsAreDropped(t *testing.T) {
	const harmless = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://example.com/a.git\n[core]\n"
	for _, harmful := range []string{
		"\tfsmonitor = run\n", "\tHooksPath = dir\n", "\tworktree = /\n", "[core] pager = run\n", "[core.x]\n\tbare = true\n", "\tbare = true\\\n",
	} {
		data := []byte(harmless + harmful)
		if got := string(harmlessPart(data, func(string) bool { return false })); got != harmless {
			t.Errorf("%q left %q", harmful, got)
		}
		if differsHarmlessly([]byte(harmless), data) {
			t.Errorf("%q counts as harmless", harmful)
		}
	}
	if differsHarmlessly(nil, []byte("[remote \"a\"]\nurl = ext::run\n")) {
		t.Error("a URL that names a program counts as harmless")
	}
}

func TestTheSeatbeltProfileListsEachFolderBeforeWhatItHolds(t *testing.T) {
	profile := seatbeltProfile(layout{`/w "x"`: writable, `/w "x"/.git/hooks`: protected, "/data": hidden, "/data/out": readable}, "/temp")
	rules, hasBase := strings.CutPrefix(profile, seatbeltBase)
	want := []string{
		`(allow network-bind network-inbound network-outbound (subpath "/temp"))`,
		`(deny file-read-data file-read-xattr file-write* (subpath "/data"))`,
		`(allow file-read-data file-read-xattr (subpath "/data/out"))`,
		`(deny file-write* (subpath "/data/out"))`,
		`(allow file-read-data file-read-xattr file-write* (subpath "/w \"x\""))`,
		`(allow file-read-data file-read-xattr (subpath "/w \"x\"/.git/hooks"))`,
		`(deny file-write* (subpath "/w \"x\"/.git/hooks"))`,
	}
	if !hasBase || !slices.Equal(strings.Split(strings.TrimSpace(rules), "\n"), want) {
		t.Errorf("got:\n%s", profile)
	}
	if !strings.HasPrefix(profile, "(version 1)\n(deny default)\n") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile does not deny by default, or is not balanced:\n%s", profile)
	}
}
