package guest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// params are those that the command of the route "echo" gets with the next message.
func (b *browser) params() any {
	b.Helper()
	f := b.listen()
	defer f.body.Close()
	b.say("hi").is(200)
	f.gets("in hi")
	_, reply := f.frame()
	var input object
	b.must(json.Unmarshal([]byte(reply["text"].(string)), &input))
	return input["params"]
}

func TestLinkParametersFollowTheVisitToACommandAndNeverToAModel(t *testing.T) {
	r := start(t, parrot())
	b := r.stranger("echo")
	b.open("?topic=a+b%26c;d&sale=50%&bare&tai_pair=x&tai_entry=y").is(200, "!50%")
	first, conversation := object{"topic": "a b&c;d", "sale": "50%", "bare": ""}, b.conversation()
	r.equal(b.params(), first)
	b.open("?tai_pair=x").is(200)
	b.with("Sec-Fetch-Dest", "image").open("?planted=1").is(200)
	r.equal(b.params(), first)
	b.open("?ref=2").is(200)
	r.equal([]any{b.params(), b.conversation()}, []any{object{"ref": "2"}, conversation})
	b.rotate("").is(200)
	r.equal(b.params(), nil)

	b = r.stranger("support")
	b.open("?topic=private-value").is(200)
	b.says("hi")
	r.holds(string(r.model.LastRequest().Body), "!private-value")
}

func TestEachBoundOfLinkParameters(t *testing.T) {
	r := start(t, modeltest.Script{})
	many := func(count int, value string) (query string) {
		for n := range count {
			query += fmt.Sprintf("%c=%s&", 'a'+n, value)
		}
		return query
	}
	full := many(3, strings.Repeat("v", 512)) + "z=" + strings.Repeat("v", 2048-3*512-4*7-1)
	for query, bound := range map[string]string{
		many(16, "") + "tai_pair=1&tai_entry=" + strings.Repeat("x", 3000): "",
		many(17, "") + "private.=1":                                        "16 parameters",
		strings.Repeat("k", 64) + "=1":                                     "",
		strings.Repeat("k", 65) + "=1":                                     "key",
		"private%0A=" + strings.Repeat("v", 513):                           "key",
		"=1":                                                               "key",
		"a=" + strings.Repeat("%C3%A9", 512):                               "",
		"a=private" + strings.Repeat("v", 506):                             "512 characters",
		full:                                                               "",
		full + "v":                                                         "2048 bytes",
		"a=private&%61=2":                                                  "duplicate",
		"tai_pair=1&tai_pair=1":                                            "duplicate",
		"tai_entry=1&tai_entry=2":                                          "duplicate",
	} {
		if got := r.stranger("support").open("?" + query); bound == "" {
			got.is(200)
		} else {
			got.refusedPage(400, "link_params_invalid").is(400, bound, "!private")
		}
	}
}

func FuzzLinkParametersKeepTheirBounds(f *testing.F) {
	for _, seed := range []string{"", "a=1&b=%zz%", "tai_pair=1&tai_entry=2", "a=%ff;&&=", "a&a"} {
		f.Add(seed)
	}
	key := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	f.Fuzz(func(t *testing.T, query string) {
		params, _, err := linkParams(query)
		if encoded, _ := transcript.JSON(params); len(params) > 16 || len(encoded) > 2048 || err != nil && params != nil {
			t.Fatalf("%q gives %q, %v", query, params, err)
		}
		for name, value := range params {
			if !key.MatchString(name) || name == pairParam || name == entryParam || !utf8.ValidString(value) || utf8.RuneCountInString(value) > 512 {
				t.Fatalf("%q gives %q=%q", query, name, value)
			}
		}
	})
}

func FuzzALinkParameterArrivesWholeOrIsRefusedUnseen(f *testing.F) {
	f.Add("a b+c&d=%41;é")
	f.Add(strings.Repeat("\x00", 400))
	f.Fuzz(func(t *testing.T, value string) {
		value = "private" + value
		params, _, err := linkParams("a=" + url.QueryEscape(value))
		if err != nil && (len(value) < 300 || strings.Contains(err.Error(), "private")) || err == nil && params["a"] != strings.ToValidUTF8(value, "\ufffd") {
			t.Fatalf("%q gives %q, %v", value, params, err)
		}
	})
}
