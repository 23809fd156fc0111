package host

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"agent/internal/crash"
	"agent/internal/phrase"
	"agent/internal/session"
	"agent/store"
)

// AllSessions is Sessions for every workspace.
func (h *Host) AllSessions() ([]session.Info, error) {
	infos, err := h.Sessions()
	listed := map[string]bool{}
	for i, info := range infos {
		listed[info.ID] = true
		if info.Workspace == "" { // A damaged session may not say.
			infos[i].Workspace = h.store().Workspace()
		}
	}
	for _, other := range h.otherWorkspaces(func(string) bool { return true }) {
		for _, info := range other.Sessions {
			if !listed[info.ID] {
				info.Workspace = other.Path
				infos = append(infos, info)
			}
		}
	}
	slices.SortStableFunc(infos, func(a, b session.Info) int { return b.Used.Compare(a.Used) })
	return infos, err
}

// Search implements session.Host.
func (h *Host) Search(ctx context.Context, among []session.Info, text string) ([]session.Match, error) {
	matches, errs := make([]session.Match, len(among)), make([]error, len(among))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, info := range among {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			defer crash.Guard()
			matches[i], errs[i] = h.searchSession(ctx, info, phrase.New(text))
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs, so that one session cannot hide the others.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(matches, func(m session.Match) bool { return m.Snippet == "" }), errors.Join(errs...)
}

// searchSession returns a Match with no Snippet if the session does not have the phrase.
func (h *Host) searchSession(ctx context.Context, info session.Info, finder *phrase.Finder) (session.Match, error) {
	match, found := session.Match{Info: info}, false
	err := h.store().EachText(ctx, info.Workspace, info.ID, func(text string) bool {
		match.Snippet, found = finder.Find(text)
		return !found
	})
	if errors.Is(err, store.ErrNotFound) { // It has been purged since it was listed.
		return match, nil
	}
	if !found {
		match.Snippet, _ = finder.Find(info.Title)
	}
	return match, err
}
