package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

func numbered(n int) Frame {
	return Frame{Event: "chat.message", Data: json.RawMessage(strconv.Itoa(n))}
}

func TestTheGuestFileIsNoSessionAndHasOneHolder(t *testing.T) {
	st := newStore(t)
	g, err := st.OpenGuests(time.Now)
	must(t, err)
	must(t, g.Announce(Listener{PID: 7}))
	_, err = st.OpenGuests(time.Now)
	equal(t, errors.Is(err, ErrLocked), true)
	listener, _ := st.GuestListener()
	equal(t, listener.PID, 7)
	paths, err := st.Paths()
	must(t, err)
	equal(t, len(paths), 0)

	must(t, g.db.bolt.Close()) // as if killed
	g, err = st.OpenGuests(time.Now)
	must(t, err)
	_, found := st.GuestListener()
	equal(t, found, false)
	must(t, g.Close())
}

func TestASweepDeletesWhatHasExpiredAndNothingElse(t *testing.T) {
	now := time.Now()
	g, err := newStore(t).OpenGuests(func() time.Time { return now })
	must(t, err)
	defer g.Close()
	must(t, g.Update(func(tx *GuestTx) {
		for name, life := range map[string]time.Duration{"old": time.Minute, "new": time.Hour} {
			tx.Visits().Put(name, Visit{}, now.Add(life))
			tx.Append(name, numbered(1), 10, now.Add(life))
		}
		tx.Gates().Put("new", Gate{Enabled: true}, time.Time{})
	}))
	now = now.Add(time.Minute)
	must(t, g.Sweep())
	must(t, g.View(func(tx *GuestTx) {
		for _, bucket := range []string{"visits", "transcripts", "frames", "gates"} {
			equal(t, tx.keys([]byte(bucket)), []string{"new"})
		}
	}))
}

func TestATranscriptKeepsItsNewestFramesUntilItExpires(t *testing.T) {
	now := time.Now()
	g, err := newStore(t).OpenGuests(func() time.Time { return now })
	must(t, err)
	defer g.Close()
	after := func(first, last, keep int) (data string) {
		for n := first; n <= last; n++ {
			must(t, g.Update(func(tx *GuestTx) { tx.Append("a", numbered(n), keep, now.Add(time.Hour)) }))
		}
		must(t, g.View(func(tx *GuestTx) {
			for _, frame := range tx.Frames("a", 0, 1000) {
				data += string(frame.Data) + " "
			}
		}))
		return data
	}
	after(1, 200, 150)
	equal(t, after(201, 202, 3), "200 201 202 ")
	now = now.Add(time.Hour)
	equal(t, after(1, 0, 3), "")
	equal(t, after(1, 2, 3), "1 2 ")
}

func TestADamagedOrNewerGuestFileIsRefusedAndLeftAlone(t *testing.T) {
	st := newStore(t)
	g, err := st.OpenGuests(time.Now)
	must(t, err)
	must(t, g.Update(func(tx *GuestTx) {
		tx.Visits().Put("a", Visit{Route: "support"}, time.Time{})
		tx.Append("a", numbered(1), 10, time.Time{})
	}))
	whole, page := read(t, st.guestPath()), os.Getpagesize()
	must(t, g.db.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("2")) }))
	must(t, g.Close())
	for says, data := range map[string][]byte{
		"upgrade agent":      read(t, st.guestPath()),
		"it is empty":        {},
		"is damaged":         whole[:3*page],
		"damaged (":          append(bytes.Clone(whole[:2*page]), make([]byte, len(whole)-2*page)...),
		"fails its checksum": bytes.ReplaceAll(whole, []byte("support"), []byte("supporu")),
		"its checksum":       bytes.ReplaceAll(whole, []byte("chat.message"), []byte("chat.massage")),
	} {
		must(t, os.WriteFile(st.guestPath(), data, 0o600))
		for range 2 { // a lock left by the first try would fail the second
			_, err := st.OpenGuests(time.Now)
			fails(t, err, st.guestPath())
			fails(t, err, says)
		}
		equal(t, Digest(read(t, st.guestPath())), Digest(data))
	}
}
