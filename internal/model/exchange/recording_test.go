package exchange_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/model"
)

func TestRecordings(t *testing.T) {
	forEach(t, func(t *testing.T, a api) {
		paths, _ := filepath.Glob(filepath.Join(need.Shared(t, "streams/"+a.name), "*.sse"))
		if len(paths) == 0 {
			t.Fatal("there are no recordings")
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { playRecording(t, a, path) })
		}
	})
}

func playRecording(t *testing.T, a api, path string) {
	type call struct {
		Name      string
		Arguments any
	}
	var got, want struct {
		Text, Error string
		Calls       []call `json:"tool_calls"`
	}
	stream, streamErr := os.ReadFile(path)
	expected, err := os.ReadFile(strings.TrimSuffix(path, ".sse") + ".json")
	if err = errors.Join(streamErr, err, json.Unmarshal(expected, &want)); err != nil {
		t.Fatal(err)
	}
	e, sent := a.canned(t, 200, string(stream))
	m := a.open(e)
	if want.Error == "insufficient_quota" {
		fails(t, m, hello, model.Permanent, "out of quota")
		return
	}

	reply := ask(t, m, hello)
	got.Text, got.Calls = reply.Text, make([]call, len(reply.Calls))
	for i, c := range reply.Calls {
		got.Calls[i].Name = c.Name
		if err := json.Unmarshal(c.Arguments, &got.Calls[i].Arguments); err != nil {
			t.Error(err)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if reply.Usage.InputTokens == 0 || reply.Usage.OutputTokens == 0 {
		t.Errorf("the usage is %+v", reply.Usage)
	}
	if thinks := reasoningOf(reply) != ""; thinks != regexp.MustCompile(`reasoning|thinking`).MatchString(filepath.Base(path)) {
		t.Errorf("the reasoning is %+v", reply.Reasoning)
	}

	ask(t, m, after(t, hello, reply))
	next := sent()
	for line := range strings.Lines(string(stream)) {
		seal := regexp.MustCompile(`"(?:signature|thoughtSignature|encrypted_content)": ?("[^"]+")`).FindStringSubmatch(line)
		// Responses encrypts afresh each time, and the finished item is the one that counts.
		if seal != nil && (a.name != responsesAPI.name || strings.Contains(line, "output_item.done")) {
			inOrder(t, next, seal[1])
		}
	}
}
