package modeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestSchemasThatAVendorRefuses(t *testing.T) {
	const (
		bareArray = `{"type":"object","properties":{"a":{"anyOf":[{"type":"array"}]}}}`
		brackets  = `{"type":"object","properties":{"filter[id]":{"type":"string"}}}`
		bareEnum  = `{"type":"object","properties":{"a":{"enum":["x"]}}}`
		hello     = `[{"role":"user","content":"hi"}]`
	)
	for _, c := range []struct{ path, fields, want string }{
		{"/chat/completions", `"messages":` + hello + `,"tools":[{"type":"function","function":{"name":"f","parameters":` + bareArray + `}}]`, "missing items"},
		{"/responses", `"input":` + hello + `,"tools":[{"type":"function","name":"f","parameters":` + bareArray + `}]`, "missing items"},
		{"/messages", `"max_tokens":9,"messages":` + hello + `,"tools":[{"name":"f","input_schema":` + brackets + `}]`, "Property keys"},
		{"/chat/completions", `"messages":` + hello + `,"tools":[{"type":"function","function":{"name":"f","parameters":` + bareEnum + `}}]`, "type is not defined"},
	} {
		server := Serve(t, Says("accepted").As(Moonshot))
		res, err := http.Post(server.URL+c.path, "application/json", strings.NewReader(`{"model":"m","stream":true,`+c.fields+`}`))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(res.Body)
		res.Body.Close()
		if res.StatusCode != http.StatusBadRequest || !strings.Contains(string(body), c.want) {
			t.Errorf("%s answered %d %s, want %q", c.path, res.StatusCode, body, c.want)
		}
		server.Excuse(c.want)
	}
}
