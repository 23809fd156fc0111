package workspace

import "agent/store"

// openStore sets w.Store. It first deletes what any killed `agent send --ephemeral` has left.
func (w *Workspace) openStore(name string, ephemeral bool) (err error) {
	store.SweepEphemeral(w.Config.DataDir)
	if ephemeral {
		w.ephemeral, err = store.NewEphemeral(w.Config.DataDir)
	}
	w.Store = store.New(w.storageDir(), name)
	return err
}

// storageDir is the folder for sessions and checkpoints.
func (w *Workspace) storageDir() string {
	if w.ephemeral != nil {
		return w.ephemeral.Dir
	}
	return w.Config.DataDir
}
