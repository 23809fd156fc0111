package guest

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model/modeltest"
)

func TestThePageMintsTheCookieOfItsModeAndTakesNoOther(t *testing.T) {
	for secure, want := range map[bool][3]string{
		true:  {"__Host-tai_web_session", "/", "tai_web_session"},
		false: {"tai_web_session", "/api/channels/web", "__Host-tai_web_session"},
	} {
		t.Run(want[0], func(t *testing.T) {
			r := start(t, modeltest.Script{}, func(s *config.GuestSettings) { s.CookieSecure = secure })
			b := r.stranger("support", "Sec-Fetch-Dest", "document")
			page := b.open("").is(200)
			r.equal(page.Header.Get("Referrer-Policy"), "no-referrer")
			r.holds(page.Header.Values("Content-Security-Policy"), "default-src 'none'", "script-src 'self'", "frame-ancestors 'none'")
			c := b.cookie
			r.equal([]any{c.Name, c.Path, c.Secure, c.HttpOnly, c.SameSite, c.Domain, c.MaxAge, len(c.Value)},
				[]any{want[0], want[1], secure, true, http.SameSiteLaxMode, "", 30 * 24 * 3600, 43})
			r.equal(b.connect().is(200).Cookies()[0].Raw, c.Raw)
			r.holds(page.text+b.conversation()+r.guestFile(), "!"+c.Value)
			b.cookie.Name = want[2]
			b.connect().refused(401, "session_missing")
		})
	}
}

func TestOnlyANavigationMints(t *testing.T) {
	r := start(t, modeltest.Script{})
	b := r.visitor("support")
	for _, destination := range []string{"image", "iframe", "script", "empty"} {
		r.stranger("support", "Sec-Fetch-Dest", destination).open("").refusedPage(403, "not_a_navigation")
		b.on("sales").with("Sec-Fetch-Dest", destination).open("").refusedPage(403, "not_a_navigation")
		b.with("Sec-Fetch-Dest", destination).open("").is(200)
	}
}

func TestAnInventedOrForeignCookieIsNoSessionAndIsReplaced(t *testing.T) {
	r := start(t, modeltest.Script{})
	owner := r.visitor("sales")
	_, visitorID, _ := Split(owner.conversation())
	missing := r.stranger("support").say("hi").refused(401, "session_missing").text
	for _, token := range []string{owner.cookie.Value, strings.Repeat("a", 43), "short", visitorID, digest(owner.cookie.Value)} {
		b := r.stranger("support")
		b.cookie = &http.Cookie{Name: owner.cookie.Name, Value: token}
		r.equal(b.say("hi").refused(401, "session_missing").text, missing)
		r.equal(b.connect().refused(401, "session_missing").text, missing)
		b.open("").is(200)
		r.holds(b.cookie.Value, "!"+token)
		b.connect().is(200)
	}
	r.stranger("support").answer(object{}, `{"answer":1}`).refused(401, "session_missing")
	owner.connect().is(200)
}

func TestASessionIsPendingUntilItsCookieReturnsAndLivesWhileItIsUsed(t *testing.T) {
	r := start(t, modeltest.Script{})
	idle, back := r.visitor("support"), r.visitor("support")
	r.pass(9 * time.Minute)
	back.open("").is(200)
	r.pass(time.Minute)
	idle.connect().refused(401, "session_missing")
	for range 2 {
		r.pass(29 * 24 * time.Hour)
		back.connect().is(200)
	}
	r.pass(30*24*time.Hour + time.Minute)
	back.connect().refused(401, "session_missing")
}

func TestASessionItsTranscriptAndItsRetryKeysSurviveARestart(t *testing.T) {
	r := start(t, parrot())
	b := r.visitor("support")
	f := b.listen()
	first := b.sayOnce("one", "key-0001").is(200).text
	f.gets("in one", "out re: one")
	r.restart()
	f.ends()
	r.equal(b.sayOnce("one", "key-0001").text, first)
	r.equal(b.listen().backlog, []string{"in one", "out re: one"})
	b.says("two")
	r.holds(string(r.model.LastRequest().Body), "re: one")
}

func TestRotatingEndsTheOldSessionAndItsStreams(t *testing.T) {
	r := start(t, parrot())
	b := r.visitor("support")
	b.says("old")
	old, f, conversation := b.with(), b.listen(), b.conversation()
	r.equal(b.rotate("").is(200).json.Data, object{"status": "rotated"})
	f.ends()
	old.connect().refused(401, "session_missing")
	r.holds(b.conversation(), "!"+conversation)
	r.equal(len(b.listen().backlog), 0)

	fresh := r.stranger("sales")
	fresh.rotate("").is(200)
	fresh.connect().is(200)
	fresh.on("support").connect().refused(401, "session_missing")
	fresh.on(" ").rotate("").refused(422, "")
	fresh.do("POST", basePath+"/session/rotate", "{").refused(400, "")
}

func TestEveryPostChecksItsOrigin(t *testing.T) {
	r := start(t, modeltest.Script{})
	b := r.visitor("support")
	proxied := []string{"X-Forwarded-Proto", "https, http", "X-Forwarded-Host", "Chat.example.com:443", "Origin"}
	for _, header := range [][]string{
		{"Origin", "https://elsewhere.example"}, {"Origin", "null"}, {"Origin", strings.Replace(r.origin, "http", "https", 1)},
		append(proxied[:5:5], r.origin), append(proxied[:5:5], "http://chat.example.com"),
	} {
		foreign := b.with(header...)
		foreign.say("hi").refused(403, "origin_mismatch")
		foreign.rotate("").refused(403, "origin_mismatch")
		foreign.answer(object{}, `{"answer":1}`).refused(403, "origin_mismatch")
		r.holds(foreign.do("OPTIONS", basePath+"/messages", nil).refused(405, "").Header, "!Access-Control")
		r.holds(foreign.connect().Header, "!Access-Control")
	}
	b.with("Origin", r.origin, "Content-Type", "text/plain").rotate("").is(200)
	b.with(append(proxied, "https://chat.example.com")...).rotate("").is(200)
}

func TestHeadIsAnsweredAsGetIsAndOtherMethodsAre405(t *testing.T) {
	b := start(t, modeltest.Script{}).visitor("support")
	file := regexp.MustCompile(assetsPath + `[^"]+`).FindString(b.open("").text)
	for _, path := range []string{chatPath + "support", file, basePath + "/stream?identity=support"} {
		b.do("HEAD", path, nil).is(200)
		b.do("POST", path, nil).is(405)
	}
	b.do("HEAD", basePath+"/messages", nil).is(405)
	preflight := b.with("Origin", "https://other.example").do("OPTIONS", basePath+"/messages", nil).is(405)
	b.holds(preflight.Header, "!Access-Control")
}

func TestThePortHasThePagesFilesAndNoneOfTheOwnersRoutes(t *testing.T) {
	r := start(t, modeltest.Script{}, func(s *config.GuestSettings) { s.RequestsPerMinute = 1 })
	b := r.stranger("support")
	files := regexp.MustCompile(assetsPath+`[^"]+`).FindAllString(b.open("").is(200).text, -1)
	r.equal(len(files) > 1, true)
	for _, file := range files {
		r.holds(b.do("GET", file, nil).is(200).Header.Get("Cache-Control"), "immutable")
	}
	for _, path := range []string{
		"/", "/api/sessions", "/launch", peerPath + "gate", basePath + "/gates/support", assetsPath + "index.html", assetsPath + "..%2Fguest.go",
	} {
		b.do("GET", path, nil).refused(404, "")
	}
}
