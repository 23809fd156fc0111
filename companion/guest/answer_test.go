package guest

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

// asked has a visitor's own session ask them a question, and then say "Thanks."
func asked(t *testing.T, format string, more object) (*browser, *feed, object) {
	args := object{"question": "Well?", "format": format}
	maps.Copy(args, more)
	b := start(t, modeltest.Calls("ask_user", args).Answers(func(modeltest.Request) modeltest.Step { return modeltest.Step{Text: "Thanks."} })).visitor("support")
	f := b.listen()
	b.say("hi").is(200)
	return b, f, f.gets("in hi", "chat.question")
}

func form() object {
	return object{"schema": object{"type": "object", "properties": object{"name": object{"type": "string"}}, "required": []any{"name"}}}
}

func TestAVisitorAnswersEachFormatOnce(t *testing.T) {
	const plain = "answer_format id interaction_id options question timeout_at ts"
	for format, c := range map[string]struct {
		args         object
		wrong, right any
		fields       string
	}{
		"text":    {nil, 5, "NaN, I say", plain},
		"confirm": {nil, "yes", false, plain},
		"select":  {object{"options": []any{"a", "b"}}, "c", "b", plain},
		"form":    {form(), object{}, object{"name": "Ann"}, "answer_format fields id interaction_id options question schema timeout_at ts"},
	} {
		t.Run(format, func(t *testing.T) {
			b, f, q := asked(t, format, c.args)
			b.equal(fieldsOf(q), c.fields)
			b.equal([]any{q["answer_format"], q["options"], q["schema"]}, []any{format, c.args["options"], c.args["schema"]})
			b.answer(q, object{"answer": c.wrong}).refused(400, "")
			b.equal(b.answer(q, object{"answer": c.right}).is(200).json.Data, object{"status": "answered"})
			got := f.gets("chat.answered")
			b.equal([]any{fieldsOf(got), got["interaction_id"], got["answer"]}, []any{"answer id interaction_id ts", q["interaction_id"], c.right})
			f.gets("out Thanks.")
			want, _ := json.Marshal(object{"answer": c.right})
			b.equal(b.model.LastRequest().Last().Text, string(want))
			b.answer(q, object{"answer": c.right}).refused(409, "")
		})
	}
}

func TestWhatTheAnswerRouteRefusesWithoutSpendingTheQuestion(t *testing.T) {
	b, f, q := asked(t, "form", form())
	sized := func(size int) object {
		return object{"answer": object{"name": strings.Repeat("<", size-len(`{"name":""}`))}}
	}
	for status, bodies := range map[int][]any{
		400: {"", "{", "{}", "[]", "null"},
		413: {sized(65536)},
		422: {
			`{"answer":[]}`, `{"answer":null}`, `{"answer":NaN}`, `{"answer":-Infinity}`, `{"answer":1e999}`, `{"answer":{"a":[Infinity]}}`,
			object{"answer": strings.Repeat("é", 8001)}, sized(32<<10 + 1),
		},
	} {
		for _, body := range bodies {
			b.answer(q, body).refused(status, "")
		}
	}
	unknown := b.answer(object{"interaction_id": "none"}, sized(20)).refused(404, "").text
	b.equal(b.visitor("support").answer(q, sized(20)).text, unknown)
	b.equal(b.visitor("sales").answer(q, sized(20)).text, unknown)
	b.answer(q, sized(32<<10)).is(200)
	f.gets("chat.answered", "out Thanks.")
}

func TestAQuestionIsPutBackOnlySoOften(t *testing.T) {
	b, f, q := asked(t, "confirm", nil)
	for range 5 {
		b.answer(q, `{"answer":"maybe"}`).is(400, "true or false", "!dropped")
	}
	b.answer(q, `{"answer":"maybe"}`).is(400, "true or false", "dropped")
	b.answer(q, `{"answer":true}`).refused(404, "")
	f.gets("chat.closed", "out Thanks.")
	b.holds(b.model.LastRequest().Last().Text, "Error", "dropped")
}

func TestTheLastTryCountsIfItIsValid(t *testing.T) {
	b, f, q := asked(t, "confirm", nil)
	for range 5 {
		b.answer(q, `{"answer":"maybe"}`).is(400)
	}
	b.answer(q, `{"answer":true}`).is(200)
	f.gets("chat.answered", "out Thanks.")
}

func TestAQuestionThatARestartHasEndedIs409AndTheConversationGoesOn(t *testing.T) {
	b, _, q := asked(t, "confirm", nil)
	b.restart()
	b.answer(q, `{"answer":true}`).refused(409, "")
	b.until(func() bool { return slices.Contains(b.backlog(), "chat.closed") })
	f := b.listen()
	b.say("well?").is(200)
	f.gets("in well?", "out Thanks.")
}

// backlog is what a new stream replays.
func (b *browser) backlog() []string {
	f := b.listen()
	b.must(f.body.Close())
	return f.backlog
}

func TestAQuestionThatTheOwnerHasAnsweredIs409AndClosesWithoutTheAnswer(t *testing.T) {
	b, f, q := asked(t, "text", nil)
	b.must(session.Do(b.ctx, b.host.Session(b.session()), session.Answer{QuestionID: q["interaction_id"].(string), Answer: []byte(`"mine"`), Source: transcript.FromBrowser}))
	for range 2 { // the reply and the closing, in either order
		_, data := f.frame()
		b.holds(data, "!mine")
	}
	b.answer(q, `{"answer":"theirs"}`).refused(409, "")
	b.equal(slices.Sorted(slices.Values(b.backlog())), []string{"chat.closed", "chat.question", "in hi", "out Thanks."})
}

func TestAQuestionClosesAtItsTimeout(t *testing.T) {
	b, _, q := asked(t, "external", object{"url": "https://pay.example/", "timeout_seconds": 600})
	b.pass(10 * time.Minute)
	b.answer(q, `{"answer":"late"}`).refused(404, "")
	b.do("GET", q["callback_url"].(string), nil).refused(404, "")
}

func TestAnExternalQuestionIsAnsweredByItsTicketOnce(t *testing.T) {
	for name, call := range map[string]func(site *browser, callback string) *response{
		"redirect": func(site *browser, callback string) *response {
			return site.with("Accept", "text/html").do("GET", callback+"?paid=yes", nil)
		},
		"post": func(site *browser, callback string) *response {
			return site.with("Content-Type", "application/json", "Origin", "https://pay.example").do("POST", callback, `{"paid":"yes"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, f, q := asked(t, "external", object{"url": "https://pay.example/?back={callback_url}"})
			callback, site := q["callback_url"].(string), b.stranger("")
			b.equal(fieldsOf(q), "answer_format callback_url id interaction_id options question timeout_at ts url")
			b.equal(q["url"], "https://pay.example/?back="+url.QueryEscape(callback))
			b.holds(callback, b.origin+basePath+"/", "!"+b.session())
			proxied := b.with("X-Forwarded-Proto", "https", "X-Forwarded-Host", "chat.example.com")
			replayed := proxied.replay().gets("in hi", "chat.question")
			b.equal(replayed["callback_url"], strings.Replace(callback, b.origin, "https://chat.example.com", 1))

			b.answer(q, `{"answer":true}`).is(400, "opening its link")
			call(site, callback+"X").is(404)
			site.do("HEAD", callback, nil).is(400)
			site.with("Content-Type", "application/json").do("POST", callback, object{"a": strings.Repeat("a", 32<<10)}).refused(413, "")
			b.equal(strings.Contains(call(site, callback).is(200).text, "<html"), name == "redirect")
			b.equal(f.gets("chat.answered")["answer"], object{"paid": "yes"})
			f.gets("out Thanks.")
			call(site, callback).is(409)
		})
	}
}
