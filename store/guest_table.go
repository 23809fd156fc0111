package store

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"iter"
	"time"

	bolt "go.etcd.io/bbolt"
)

// GuestTx is a transaction on the guest file. Its methods return no errors. Instead, View or Update
// returns the first error, and the caller must then ignore whatever it read.
type GuestTx struct {
	// Now is when the transaction began.
	Now  time.Time
	bolt *bolt.Tx
	err  error
}

// View runs read in a read-only transaction.
func (g *Guests) View(read func(*GuestTx)) error { return g.db.view(g.within(read)) }

// Update commits all of write's changes, or none.
func (g *Guests) Update(write func(*GuestTx)) error { return g.db.update(g.within(write)) }

func (g *Guests) within(use func(*GuestTx)) func(*bolt.Tx) error {
	return func(inner *bolt.Tx) error {
		tx := &GuestTx{Now: g.now().UTC(), bolt: inner}
		use(tx)
		return tx.err
	}
}

func (tx *GuestTx) fail(err error) { tx.err = cmp.Or(tx.err, err) }

func (tx *GuestTx) keys(bucket []byte) (keys []string) {
	tx.fail(tx.bolt.Bucket(bucket).ForEach(func(key, _ []byte) error {
		keys = append(keys, string(key))
		return nil
	}))
	return keys
}

// Table is a bucket of rows that may expire. An expired row is treated as missing.
type Table[T any] struct {
	tx   *GuestTx
	name string
}

type row[T any] struct {
	Expires time.Time `json:"expires,omitzero"`
	Value   T         `json:"value"`
}

func (t Table[T]) bucket() *bolt.Bucket { return t.tx.bolt.Bucket([]byte(t.name)) }

func (t Table[T]) row(key string) (found row[T], live bool) {
	stored := t.bucket().Get([]byte(key))
	if stored == nil {
		return found, false
	}
	t.tx.fail(getJSON(stored, "a row of "+t.name, &found))
	if !found.Expires.IsZero() && !t.tx.Now.Before(found.Expires) {
		return row[T]{}, false
	}
	return found, true
}

// Get returns a row's value.
func (t Table[T]) Get(key string) (value T, live bool) {
	found, live := t.row(key)
	return found.Value, live
}

// Expires returns when a row expires, or zero if it never does or is missing.
func (t Table[T]) Expires(key string) time.Time {
	found, _ := t.row(key)
	return found.Expires
}

// All yields each live row's value, and when it expires.
func (t Table[T]) All() iter.Seq2[T, time.Time] {
	return func(yield func(T, time.Time) bool) {
		for _, key := range t.tx.keys([]byte(t.name)) {
			if found, live := t.row(key); live && !yield(found.Value, found.Expires) {
				return
			}
		}
	}
}

// Put writes a row that lasts until expires, or for ever if expires is zero.
func (t Table[T]) Put(key string, value T, expires time.Time) {
	t.tx.fail(putJSON(t.bucket(), []byte(key), row[T]{expires, value}))
}

// Delete removes a row, if there is one.
func (t Table[T]) Delete(key string) { t.tx.fail(t.bucket().Delete([]byte(key))) }

// Visit is a browser's session.
type Visit struct {
	Route   string            `json:"route"`
	Visitor string            `json:"visitor"`
	Params  map[string]string `json:"params,omitempty"`
}

// Conversation is the visit's address, ROUTE:VISITOR.
func (v Visit) Conversation() string { return v.Route + ":" + v.Visitor }

// Visits are keyed by the Digest of a cookie's token.
func (tx *GuestTx) Visits() Table[Visit] { return Table[Visit]{tx, "visits"} }

// Pairs hold the conversation that a pair code joins, under the code's Digest.
func (tx *GuestTx) Pairs() Table[Visit] { return Table[Visit]{tx, "pairs"} }

// Conversations has a row for each conversation that a browser can still return to.
func (tx *GuestTx) Conversations() Table[bool] { return Table[bool]{tx, "conversations"} }

// Retries hold the ID of the message that first used a retry key.
func (tx *GuestTx) Retries() Table[string] { return Table[string]{tx, "retries"} }

// Asked is a question that was put to a visitor.
type Asked struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	// Session is the ID of the session that waits for the answer.
	Session  string `json:"session"`
	Refusals int    `json:"refusals,omitempty"`
}

// Questions are keyed by their ID.
func (tx *GuestTx) Questions() Table[Asked] { return Table[Asked]{tx, "questions"} }

// Tickets are the external questions, keyed by the Digest of their callback's ticket.
func (tx *GuestTx) Tickets() Table[Asked] { return Table[Asked]{tx, "tickets"} }

// Gate is a route's entry gate.
type Gate struct {
	Enabled bool        `json:"enabled"`
	Codes   []EntryCode `json:"codes"`
}

// EntryCode describes a code, whose ID is its Digest.
type EntryCode struct {
	ID      string     `json:"code_id"`
	Label   *string    `json:"label"`
	Created time.Time  `json:"created_at"`
	Expires *time.Time `json:"expires_at"`
}

// Gates are keyed by their route.
func (tx *GuestTx) Gates() Table[Gate] { return Table[Gate]{tx, "gates"} }

// Frame is an entry in what a visitor can replay.
type Frame struct {
	// Position only grows within a conversation, even after its transcript has expired.
	Position uint64          `json:"-"`
	Event    string          `json:"event"`
	Data     json.RawMessage `json:"data"`
}

// transcripts hold the number of each conversation's frames, which expire together.
func (tx *GuestTx) transcripts() Table[int] { return Table[int]{tx, "transcripts"} }

// Append adds a frame to a conversation, drops all but the newest keep frames, and sets when they all expire.
func (tx *GuestTx) Append(conversation string, frame Frame, keep int, expires time.Time) {
	frames, err := tx.bolt.Bucket(framesBucket).CreateBucketIfNotExists([]byte(conversation))
	if err != nil {
		tx.fail(err)
		return
	}
	count, live := tx.transcripts().Get(conversation)
	for oldest, _ := frames.Cursor().First(); oldest != nil && tx.err == nil && (!live || count >= keep); oldest, _ = frames.Cursor().First() {
		tx.fail(frames.Delete(oldest))
		count = max(count-1, 0)
	}
	position := max(frames.Sequence()+1, uint64(tx.Now.UnixMilli()))
	tx.fail(frames.SetSequence(position))
	tx.fail(putJSON(frames, encodeNumber(position), frame))
	tx.transcripts().Put(conversation, count+1, expires)
}

// Frames returns at most limit frames that follow the position after.
func (tx *GuestTx) Frames(conversation string, after uint64, limit int) (page []Frame) {
	frames := tx.bolt.Bucket(framesBucket).Bucket([]byte(conversation))
	if _, live := tx.transcripts().Get(conversation); !live || frames == nil {
		return nil
	}
	cursor := frames.Cursor()
	for key, stored := cursor.Seek(encodeNumber(after + 1)); key != nil && len(page) < limit; key, stored = cursor.Next() {
		frame := Frame{Position: binary.BigEndian.Uint64(key)}
		tx.fail(getJSON(stored, "a frame", &frame))
		page = append(page, frame)
	}
	return page
}

// Erase deletes a conversation's frames, if it has any.
func (tx *GuestTx) Erase(conversation string) {
	tx.transcripts().Delete(conversation)
	if frames := tx.bolt.Bucket(framesBucket); frames.Bucket([]byte(conversation)) != nil {
		tx.fail(frames.DeleteBucket([]byte(conversation)))
	}
}
