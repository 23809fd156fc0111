package store

import "testing"

func TestAnEphemeralSessionIsUnlistedReachableAndSweptOnlyOnceItsProcessIsGone(t *testing.T) {
	dataDir := t.TempDir()
	ephemeral, err := NewEphemeral(dataDir)
	must(t, err)
	id, err := New(ephemeral.Dir, workspace).Create(false)
	must(t, err)

	SweepEphemeral(dataDir)
	lasting := New(dataDir, workspace)
	_, err = lasting.Path(id)
	must(t, err)
	paths, err := lasting.Paths()
	must(t, err)
	equal(t, len(paths), 0)

	must(t, ephemeral.lock.Close()) // as a kill does
	SweepEphemeral(dataDir)
	equal(t, exists(ephemeral.Dir), false)
}
