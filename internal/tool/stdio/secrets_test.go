package stdio

import "testing"

func TestSecretsInACommandAreHidden(t *testing.T) {
	s := SecretsOf(
		[]string{"server", "--api-key", "dummy-one", "--token=dummy-two", "folder-name", "postgres://me:dummy-three@localhost"},
		[]string{"DATABASE=postgres://me:dummy-four@localhost", "DEBUG=1"}, nil,
	)
	const want = "1 [hidden] [hidden] folder-name [hidden] [hidden]"
	if got := s.Line("1 dummy-one dummy-two\nfolder-name dummy-three dummy-four"); got != want {
		t.Errorf("got %q", got)
	}
}
