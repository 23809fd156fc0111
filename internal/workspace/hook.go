package workspace

import (
	"agent/internal/hook"
)

// newHookRunner returns the runner of the config's hooks, or nil if there are none. A demo has none.
func (w *Workspace) newHookRunner(env Env) *hook.Runner {
	if w.Demo || len(w.Config.Hooks) == 0 {
		return nil
	}
	return hook.New(w.Config.Hooks, w.Dir, w.toolEnviron(env))
}
