package guest

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"agent/internal/model/modeltest"
	"agent/internal/session"
)

// code mints an entry code of "support", whose gate it turns on.
func (r *rig) code(expires time.Time) Minted {
	r.must(r.chat.SetGate(r.ctx, "support", true))
	minted, err := r.chat.NewCode(r.ctx, "support", "", expires)
	r.must(err)
	return minted
}

func TestAGateRefusesEveryDeadCodeAlikeAndKeepsWhoeverHasEntered(t *testing.T) {
	r := start(t, modeltest.Script{})
	early := r.visitor("support")
	live, brief, revoked := r.code(time.Time{}), r.code(r.now().Add(time.Minute)), r.code(time.Time{})
	entered := []*browser{early}
	for _, code := range []Minted{live, live, brief, revoked} {
		b := r.stranger("support")
		b.open("?tai_entry="+code.Code).is(200, "!"+code.Code)
		entered = append(entered, b)
		r.holds(r.guestFile(), code.ID, "!"+code.Code)
	}
	foreign, err := r.chat.NewCode(r.ctx, "sales", "", time.Time{})
	r.must(err)
	r.must(r.chat.RevokeCode(r.ctx, "support", revoked.ID))
	r.pass(time.Minute)
	r.restart()

	page := r.stranger("support").open("").refusedPage(403, "entry_refused").text
	for _, code := range []string{"unknown", brief.Code, revoked.Code, foreign.Code} {
		r.equal(r.stranger("support").open("?tai_entry="+code).is(403).text, page)
	}
	for _, code := range []string{live.Code, "unknown"} {
		r.stranger("support", "Sec-Fetch-Dest", "image").open("?tai_entry="+code).refusedPage(403, "not_a_navigation")
	}
	early.rotate("").refused(403, "entry_refused")
	early.rotate(live.ID).refused(403, "entry_refused")
	for _, b := range entered {
		b.open("").is(200)
	}
	early.rotate(live.Code).is(200)
	r.visitor("sales")
	r.must(r.chat.SetGate(r.ctx, "support", false))
	r.visitor("support")
}

func TestGuessingIsThrottledForEachClient(t *testing.T) {
	r := start(t, modeltest.Script{}, behindProxy)
	link := "?tai_entry=" + r.code(time.Time{}).Code
	var page string
	for range 10 {
		r.stranger("support").open(link).is(200)
		page = r.stranger("support").open("?tai_entry=guess").is(403).text
	}
	r.pass(4 * time.Minute)
	throttled := r.stranger("support").open(link).refusedPage(403, "entry_refused")
	r.equal([]string{throttled.text, throttled.Header.Get("Retry-After")}, []string{page, ""})
	r.stranger("support", "X-Forwarded-For", "203.0.113.1").open(link).is(200)
	r.pass(time.Minute)
	r.stranger("support").open(link).is(200)
}

func TestTheOwnersRoutesManageAGate(t *testing.T) {
	r := start(t, modeltest.Script{})
	mux := http.NewServeMux()
	r.chat.OwnerRoutes(mux)
	api := httptest.NewServer(mux)
	defer api.Close()
	owner, gate := r.stranger(""), api.URL+basePath+"/gates/support"
	r.equal(owner.do("GET", gate, nil).json.Data, object{"enabled": false, "codes": []any{}})
	r.equal(owner.do("PUT", gate, `{"enabled":true}`).json.Data, object{"enabled": true})
	owner.do("PUT", gate, `{}`).is(400)
	owner.do("POST", gate+"/codes", `{"expires_at":"soon"}`).is(400)
	owner.do("POST", gate+"/codes", `{"expires_at":"2001-01-01T00:00:00Z"}`).is(400, "future")

	plain := owner.do("POST", gate+"/codes", `{"label":null,"expires_at":null}`).json.Data
	code := plain["code"].(string)
	r.equal([]any{plain, len(code)}, []any{object{"code": code, "code_id": digest(code), "expires_at": nil}, 22})
	named := owner.do("POST", gate+"/codes", `{"label":"Ann","expires_at":"2999-01-01T02:00:00+02:00"}`).json.Data
	r.equal(owner.do("DELETE", gate+"/codes/"+digest(code), nil).json.Data, object{"status": "revoked"})
	owner.do("DELETE", gate+"/codes/"+digest(code), nil).refused(404, "not_found")
	listed := owner.do("GET", gate, nil).json.Data
	r.equal(listed, object{"enabled": true, "codes": []any{object{
		"code_id": named["code_id"], "label": "Ann", "expires_at": "2999-01-01T00:00:00Z", "created_at": listed["codes"].([]any)[0].(object)["created_at"],
	}}})
}

func (r *rig) invite(route, id string) Invitation {
	r.Helper()
	invitation, err := r.chat.Invite(r.ctx, route, id, r.now().Add(time.Hour))
	r.must(err)
	return invitation
}

func TestAPairCodeJoinsOneBrowserToAConversation(t *testing.T) {
	r := start(t, parrot())
	laptop, phone := r.visitor("support"), r.visitor("support")
	laptop.says("one")
	invitation := r.invite("support", laptop.session())
	code := regexp.MustCompile(`^LINK-[A-Z0-9]{8}$`).FindString(invitation.Code)
	r.equal(invitation, Invitation{chatPath + "support?tai_pair=" + code, strings.TrimPrefix(r.origin, "http://"), code, laptop.conversation(), invitation.Expires})

	before := phone.listen()
	paired := phone.sayOnce(code+"\n", "key-0001").is(200, `"paired":true`, "message_id").text
	before.ends()
	r.equal(phone.sayOnce(code, "key-0001").text, paired)
	r.equal(phone.sayOnce(code, "key-0002").text, paired) // the link is opened again
	r.visitor("support").sayOnce(code, "key-0001").refused(400, "pair_refused")
	r.equal(phone.listen().backlog, []string{"in one", "out re: one"})
	watching := laptop.listen()
	phone.says("LINK-abcd123")
	watching.gets("in LINK-abcd123", "out re: LINK-abcd123")
	r.holds(string(r.model.LastRequest().Body)+r.guestFile(), "!"+code)

	phone.say(r.invite("support", "").Code).is(200)
	phone.say(code).refused(400, "pair_refused")
}

func TestDeadPairCodesAreRefusedAlikeAndThrottled(t *testing.T) {
	r := start(t, modeltest.Script{})
	expired := r.invite("support", "")
	r.pass(time.Hour)
	b, live, foreign := r.visitor("support"), r.invite("support", ""), r.invite("sales", "")
	want := b.say(expired.Code).refused(400, "pair_refused").text
	r.equal(b.say(foreign.Code).text, want)
	for range 8 {
		r.equal(b.say("LINK-AAAAAAAA").text, want)
	}
	r.equal(b.say(live.Code).text, want)
	r.pass(5 * time.Minute)
	b.say(live.Code).is(200)
	r.visitor("sales").say(foreign.Code).is(200)
}

func TestAnInvitationToAGatedRouteOpensTheGateForAsLong(t *testing.T) {
	r := start(t, modeltest.Script{})
	r.code(time.Time{})
	invitation, b := r.invite("support", ""), r.stranger("support")
	b.do("GET", invitation.Path, nil).is(200)
	b.say(invitation.Code).is(200)
	r.equal(b.conversation(), invitation.Recipient)
	r.pass(time.Hour)
	r.stranger("support").do("GET", invitation.Path, nil).refusedPage(403, "entry_refused")
}

func TestOnlyAGuestSessionOfTheSameRouteCanBeJoined(t *testing.T) {
	r := start(t, parrot())
	b := r.visitor("sales")
	b.says("hi")
	own, err := r.store.Create(false)
	r.must(err)
	elsewhere, err := r.store.Converse("telegram", "support:ann")
	r.must(err)
	for id, code := range map[string]session.Code{own: session.Conflict, elsewhere: session.Conflict, b.session(): session.Conflict, "none": session.NotFound} {
		_, err := r.chat.Invite(r.ctx, "support", id, r.now().Add(time.Hour))
		r.equal(session.Explain(err).Code, code)
	}
	_, err = r.chat.Invite(r.ctx, "nobody", "", r.now().Add(time.Hour))
	r.holds(err, "no route")
	_, err = r.chat.Invite(r.ctx, "support", "", time.Time{})
	r.holds(err, "future")
}
