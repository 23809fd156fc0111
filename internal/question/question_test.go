package question

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"agent/internal/transcript"
)

func formOf(schema string) transcript.Question {
	return transcript.Question{Question: "?", Format: transcript.FormFormat, Schema: json.RawMessage(schema)}
}

var release = formOf(`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","required":["version"],"properties":{
	"version":{"type":"string","title":"Version","pattern":"^v"},
	"replicas":{"type":["integer","null"],"minimum":1,"default":2},
	"dry":{"type":"boolean"},
	"zone":{"enum":["eu","us"]},
	"checks":{"type":"array","items":{"enum":["lint","test"]}},
	"colour":{"oneOf":[{"const":"r","title":"Red"},{"const":2}]},
	"note":{"anyOf":[{"type":"string","minLength":3},{"type":"null"}]},
	"extra":{"type":"object"}}}`)

func TestFieldsKeepTheSchemasOrder(t *testing.T) {
	want := []Field{
		{Name: "version", Label: "Version", Widget: TextWidget, Required: true},
		{Name: "replicas", Label: "replicas", Widget: NumberWidget, Default: 2.0},
		{Name: "dry", Label: "dry", Widget: BooleanWidget},
		{Name: "zone", Label: "zone", Widget: ChoiceWidget, Options: []any{"eu", "us"}, Labels: []string{"eu", "us"}},
		{Name: "checks", Label: "checks", Widget: ChoicesWidget, Options: []any{"lint", "test"}, Labels: []string{"lint", "test"}},
		{Name: "colour", Label: "colour", Widget: ChoiceWidget, Options: []any{"r", 2.0}, Labels: []string{"Red", "2"}},
		{Name: "note", Label: "note", Widget: TextWidget},
		{Name: "extra", Label: "extra", Widget: JSONWidget},
	}
	if got := Fields(release); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnInvalidAnswerSaysWhy(t *testing.T) {
	text, confirm := transcript.Question{Format: transcript.TextFormat}, transcript.Question{Format: transcript.ConfirmFormat}
	choose := transcript.Question{Format: transcript.SelectFormat, Options: []string{"red", "1"}}
	for _, c := range []struct {
		q            transcript.Question
		answer, want string
	}{
		{text, `"` + strings.Repeat("é", 8000) + `"`, "<nil>"},
		{text, `"` + strings.Repeat("é", 8001) + `"`, "at most 8000 characters"},
		{text, `" "`, "some text"},
		{text, `7`, "some text"},
		{text, ``, "no answer"},
		{confirm, `false`, "<nil>"},
		{confirm, `"yes"`, "true or false"},
		{choose, `"red"`, "<nil>"},
		{choose, `1`, "one of: red, 1"},
		{release, `{"version":"v1","replicas":3,"checks":["lint"]}`, "<nil>"},
		{release, `{}`, "Version is required"},
		{release, `{"version":"1"}`, "Version: is not in the expected format"},
		{release, `{"version":"v1","replicas":0}`, "replicas: must be at least 1"},
		{release, `{"version":"v1","replicas":"many"}`, "replicas: must be a whole number"},
		{release, `{"version":"v1","note":null,"colour":2}`, "<nil>"},
		{release, `{"colour":"Red","note":"a"}`, "Version is required; colour: must be chosen from: Red, 2; note: needs at least 3 characters"},
		{release, `{"version":"v1","extra":1}`, "extra: is not valid: 1 has type"},
		{release, `{"version":"v1","replicas":1e999}`, "no answer"},
		{release, `{"version":"v` + strings.Repeat("1", MaxAnswerBytes) + `"}`, "at most 32768 bytes"},
		{release, `"v1"`, "an object"},
	} {
		if got := fmt.Sprint(Validate(c.q, json.RawMessage(c.answer))); !strings.Contains(got, c.want) {
			t.Errorf("%.60s gives %q, not %q", c.answer, got, c.want)
		}
	}
}

func TestAQuestionThatCannotBeAnsweredIsRefused(t *testing.T) {
	for _, q := range []transcript.Question{
		{Question: " ", Format: transcript.TextFormat},
		{Question: "?", Format: transcript.SelectFormat},
		{Question: "?", Format: transcript.SelectFormat, Options: []string{"a", "a"}},
		{Question: "?", Format: transcript.ExternalFormat, URL: "javascript:alert(1)"},
		{Question: "?", Format: transcript.ExternalFormat, URL: "file://host/etc/passwd"},
		formOf(``), formOf(`{"type":"string"}`),
		formOf(`{"properties":{"a":{}},"required":["b"]}`),
		formOf(`{"properties":{"a":{"pattern":"("}}}`),
		formOf(`{"properties":{"a":{}},"\u0024ref":"#"}`),
	} {
		if Check(q) == nil {
			t.Errorf("%+v is accepted", q)
		}
	}
}

func TestOptionsAndFieldsAreBoundedInNumber(t *testing.T) {
	for _, over := range []int{0, 1, 100_000} {
		choose := transcript.Question{Question: "?", Format: transcript.SelectFormat}
		for i := range 100 + over {
			choose.Options = append(choose.Options, fmt.Sprint(i))
		}
		form := formOf(`{"properties":{"` + strings.Join(choose.Options[:50+over], `":{},"`) + `":{}}}`)
		for limit, q := range map[string]transcript.Question{"100": choose, "50": form} {
			if err := Check(q); (err == nil) != (over == 0) || err != nil && !strings.Contains(err.Error(), limit) {
				t.Errorf("%d over the limit of %s gives %v", over, limit, err)
			}
		}
	}
}

func TestALinkCarriesItsCallback(t *testing.T) {
	for url, want := range map[string]string{
		"https://a.example/sign":                     "https://a.example/sign?callback_url=http%3A%2F%2Fhere%2Fc",
		"https://a.example/sign?x=1#top":             "https://a.example/sign?x=1&callback_url=http%3A%2F%2Fhere%2Fc#top",
		"https://a.example/sign?next={callback_url}": "https://a.example/sign?next=http%3A%2F%2Fhere%2Fc",
	} {
		if got := Link(transcript.Question{URL: url, Callback: "/c"}, "http://here"); got != want {
			t.Errorf("%s becomes %s", url, got)
		}
	}
}
