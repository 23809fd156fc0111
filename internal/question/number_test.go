package question

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestNumbersAreCheckedAsTheyWereWrittenAndRefusedPlainly(t *testing.T) {
	order := formOf(`{"properties":{
		"price":{"anyOf":[{"type":"number","multipleOf":0.01,"exclusiveMinimum":0.1,"maximum":2000000},{"type":"null"}]},
		"even":{"type":"integer","multipleOf":2},
		"parts":{"type":"array","items":{"type":"number","multipleOf":0.1,"minimum":0.2}},
		"code":{"type":"string","pattern":"^[A-Z]+$","examples":["GB"]}}}`)
	for answer, want := range map[string]string{
		`{"price":19.99,"parts":[0.3,0.7]}`: "<nil>",
		`{"price":19.995}`:                  "price: must be a multiple of 0.01",
		`{"price":0.05}`:                    "price: must be more than 0.1",
		`{"price":3e6}`:                     "price: must be at most 2000000",
		`{"even":1234567890123456789}`:      "even: must be a multiple of 2",
		`{"parts":[0.25]}`:                  "parts: must be a multiple of 0.1",
		`{"parts":[0.1]}`:                   "parts: has a number that is not allowed",
		`{"code":"gb"}`:                     "code: is not in the expected format, such as GB",
	} {
		if got := fmt.Sprint(Validate(order, json.RawMessage(answer))); got != want {
			t.Errorf("%s gives %q, not %q", answer, got, want)
		}
	}
}

func TestALongNumberKeepsItsDigits(t *testing.T) {
	const long = "1234567890123456789"
	fields := Fields(formOf(strings.ReplaceAll(`{"properties":{"a":{"type":"integer","default":N},"b":{"enum":[1,N]},"c":{}}}`, "N", long)))
	got, err := json.Marshal([]any{fields[0].Default, fields[0].Parse(long), fields[1].Options[1], fields[2].Parse("[" + long + "]")})
	if want := strings.ReplaceAll("[N,N,N,[N]]", "N", long); err != nil || string(got) != want || fields[1].Labels[1] != long {
		t.Errorf("got %s and the labels %v, %v", got, fields[1].Labels, err)
	}
}
