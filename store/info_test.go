package store

import (
	"os"
	"testing"
	"time"

	"agent/internal/transcript"
)

func TestABadSidecarIsRebuilt(t *testing.T) {
	for name, spoil := range map[string]func(sidecar string, earlier []byte) error{
		"missing":   func(sidecar string, _ []byte) error { return os.Remove(sidecar) },
		"corrupt":   func(sidecar string, _ []byte) error { return os.Truncate(sidecar, 9) },
		"another's": func(sidecar string, _ []byte) error { return os.WriteFile(sidecar, []byte(`{"id":"other"}`), 0o600) },
		"stale": func(sidecar string, earlier []byte) error {
			if err := os.WriteFile(sidecar, earlier, 0o600); err != nil {
				return err
			}
			return os.Chtimes(sidecar, time.Time{}, time.Now().Add(-time.Hour))
		},
	} {
		t.Run(name, func(t *testing.T) {
			st := newStore(t)
			s := create(t, st)
			sidecar := sibling(s.db.path, sidecarExt)
			earlier := read(t, sidecar)
			add(t, s, transcript.User{Text: "Plot it\nplease"})
			must(t, s.Close())
			want := read(t, sidecar)

			must(t, spoil(sidecar, earlier))
			infos, err := st.List()
			must(t, err)
			equal(t, []any{len(infos), infos[0].Title, infos[0].LastSeq}, []any{1, "Plot it", uint64(1)})
			equal(t, read(t, sidecar), want)

			must(t, spoil(sidecar, earlier))
			for _, wrong := range []bool{true, false} {
				mended, err := Mend(s.db.path)
				must(t, err)
				equal(t, mended, wrong)
			}
		})
	}
}

func TestACrashBeforeTheSidecarIsWrittenHidesNoMessage(t *testing.T) {
	st := newStore(t)
	id, err := st.Create(true)
	must(t, err)
	s := reopen(t, st, id)
	must(t, s.SetOwner(&Owner{PID: 1}))
	sidecar := sibling(s.db.path, sidecarExt)
	earlier := read(t, sidecar)
	add(t, s, transcript.User{Text: "Plot it"})
	must(t, os.WriteFile(sidecar, earlier, 0o600))
	info, err := killed(t, s).Info(id)
	must(t, err)
	equal(t, []any{info.Provisional, info.Title, info.Owner == nil}, []any{false, "Plot it", true})
}

func TestAFormerOwnerLeavesTheSidecarAlone(t *testing.T) {
	st := newStore(t)
	former := create(t, st)
	must(t, former.Close())
	must(t, reopen(t, st, former.ID()).SetOwner(&Owner{PID: 2}))
	must(t, former.SetOwner(nil))
	info, err := st.Info(former.ID())
	must(t, err)
	equal(t, info.Owner, &Owner{PID: 2})
}
