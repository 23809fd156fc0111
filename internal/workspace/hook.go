package workspace

import (
	"slices"

	"agent/internal/hook"
)

// newHookRunner returns the runner of the config's hooks, or nil if there are none. A demo has none.
func (w *Workspace) newHookRunner(env Env) *hook.Runner {
	if w.Demo || len(w.Config.Hooks) == 0 {
		return nil
	}
	hooks := slices.Clone(w.Config.Hooks)
	for i := range hooks {
		hooks[i].Env = w.Config.WithoutKeys(hooks[i].Env) // The `env` of a settings file often holds a provider's key.
	}
	return hook.New(hooks, w.Dir, w.toolEnviron(env))
}
