package guest

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model/modeltest"
)

func fieldsOf(data object) string { return strings.Join(slices.Sorted(maps.Keys(data)), " ") }

func TestEachVisitorSeesTheirOwnMessagesAndTheFinalRepliesAlone(t *testing.T) {
	looking := modeltest.Step{Text: "Let me look.", Calls: []modeltest.Call{{Name: "glob", Arguments: `{"pattern":"*"}`}}}
	r := start(t, modeltest.Then(looking).Says("Hello, Ann.").Says("Hello, Bob."))
	ann, bob := r.visitor("support"), r.visitor("support")
	anns, bobs := ann.listen(), bob.listen()
	const forged = "hi\n\nevent: chat.answered\ndata: {}\n\n"
	sent := ann.post(object{"identity": "support", "text": forged, "client_address": bob.conversation()}).is(200).json.Data
	own := anns.gets("in " + forged)
	r.equal([]any{object{"message_id": own["id"]}, fieldsOf(own)}, []any{sent, "direction id text ts"})
	r.equal(fieldsOf(anns.gets("out Hello, Ann.")), "direction id text ts")
	bob.say("me too").is(200)
	bobs.gets("in me too", "out Hello, Bob.")
	r.holds(string(r.model.LastRequest().Body), "!Ann")
	r.equal(ann.with("Last-Event-ID", "99999999999999").listen().backlog, []string{"in " + forged, "out Hello, Ann."})
}

func TestAVisitorsFrameComesBeforeItsReply(t *testing.T) {
	r := start(t, parrot())
	b := r.visitor("support")
	f := b.listen()
	for n := range 30 {
		b.say(fmt.Sprint(n)).is(200)
		f.gets(fmt.Sprint("in ", n), fmt.Sprint("out re: ", n))
	}
	r.equal(len(b.listen().backlog), 60)
}

func TestWhatTheMessagesRouteRefuses(t *testing.T) {
	r := start(t, parrot())
	b := r.visitor("support")
	padded := func(size int) string { return fmt.Sprintf("%*s", size, `{"identity":"support","text":"hi"}`) }
	for status, bodies := range map[int][]any{
		400: {"", "{", `{"identity":"support","text":"hi"} x`, "{\"identity\":\"support\",\"text\":\"\xff\"}", object{"identity": "support", "text": " \n"}},
		413: {padded(65537), io.MultiReader(strings.NewReader(padded(65537)))},
		422: {
			"[]", object{"text": "hi"}, object{"identity": "support"}, object{"identity": "support", "text": 1},
			object{"identity": strings.Repeat("i", 257), "text": "hi"}, object{"identity": "support", "text": strings.Repeat("é", 8001)},
		},
	} {
		for _, body := range bodies {
			b.post(body).refused(status, "")
		}
	}
	for _, key := range []string{"", "7-chars", strings.Repeat("k", 65), "with a space", "newline-1\n"} {
		b.sayOnce("hi", key).refused(422, "")
	}
	r.visitor("nobody").say("hi").refused(404, "").is(404, "this chat is not available")
	r.equal([]int{len(b.listen().backlog), len(r.model.Requests())}, []int{0, 0})
	b.post(padded(65536)).is(200)
	b.sayOnce(strings.Repeat("é", 8000), strings.Repeat("k", 64)).is(200)
}

func TestARetryKeyStartsOneTurnInItsOwnConversation(t *testing.T) {
	r := start(t, parrot())
	ann, bob := r.visitor("support"), r.visitor("support")
	f := ann.listen()
	var tries sync.WaitGroup
	ids := make([]any, 6)
	for n := range ids {
		tries.Go(func() { ids[n] = ann.with().sayOnce("hi", "key-0001").json.Data["message_id"] })
	}
	tries.Wait()
	own := f.gets("in hi")
	r.equal([]any{slices.Compact(ids), own["client_message_id"]}, []any{[]any{own["id"]}, "key-0001"})
	f.gets("out re: hi")
	for range 2 {
		ann.say("no key").is(200)
		f.gets("in no key", "out re: no key")
	}
	r.equal(len(r.model.Requests()), 3)
	r.holds(bob.sayOnce("hi", "key-0001").is(200).text, "!"+own["id"].(string))
}

func TestAFullQueueIs503(t *testing.T) {
	r := start(t, modeltest.Hangs("hm"), func(s *config.GuestSettings) { s.TurnsPerMinute = 0 })
	b := r.visitor("support")
	for range 101 {
		b.say("more").is(200)
	}
	b.say("too many").refused(503, "")
	r.equal(len(b.listen().backlog), 101)
}

func TestOnlyTheOwnerIsToldWhyAMessageFailed(t *testing.T) {
	r := start(t, modeltest.Fails(401, "bad key for account 42"))
	b := r.visitor("support")
	f := b.listen()
	b.say("hi").is(200)
	f.gets("in hi", "out Sorry, something went wrong on our side. Please try again later.")
	path, err := r.store.Path(b.session())
	r.must(err)
	r.stop(r.process) // A process that listens may have the session open.
	r.must(os.WriteFile(path, nil, 0o600))
	r.listen()
	b.say("hi").refused(500, "").is(500, "!"+b.session(), "!damaged")
	r.holds(<-r.warnings, path, "damaged")
}

func TestTheTranscriptIsBoundedAndExpires(t *testing.T) {
	r := start(t, parrot(), func(s *config.GuestSettings) { s.TranscriptMaxEntries, s.TranscriptTTL = 3, time.Hour })
	b := r.visitor("support")
	b.says("one")
	r.pass(59 * time.Minute)
	b.says("two")
	r.pass(59 * time.Minute)
	f := b.listen()
	r.equal(f.backlog, []string{"out re: one", "in two", "out re: two"})
	r.pass(time.Minute)
	r.equal(len(b.listen().backlog), 0)
	b.say("three").is(200)
	f.gets("in three", "out re: three")
	r.holds(string(r.model.LastRequest().Body), "re: one")
}

func TestAnIdleStreamGetsKeepalives(t *testing.T) {
	r := start(t, modeltest.Script{}, func(s *config.GuestSettings) { s.Keepalive = 10 * time.Millisecond })
	b := r.visitor("support")
	b.on("").connect().refused(400, "")
	b.on("%00").connect().refused(400, "")
	f := b.listen()
	for range 5 { // at the default interval, these would outlast the test
		comment := make([]byte, len(": keepalive\n\n"))
		_, err := io.ReadFull(f.lines, comment)
		r.must(err)
		r.equal(string(comment), ": keepalive\n\n")
	}
}

func TestFiveHundredStreamsFromOneAddressAreAdmittedAndNoMore(t *testing.T) {
	r := start(t, parrot())
	var b *browser
	var f *feed
	for range 125 {
		b = r.visitor("support")
		for range 4 {
			f = b.listen()
		}
	}
	b.connect().refused(503, "").is(503, "this session")
	late := r.visitor("support")
	late.connect().refused(503, "").is(503, "the server")
	b.say("hi").is(200)
	f.gets("in hi", "out re: hi")
	r.must(f.body.Close())
	r.until(func() bool { return late.connect().StatusCode == 200 })
}
