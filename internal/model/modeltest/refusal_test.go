package modeltest

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"
)

// sample is a valid request as text: a path, headers and a body, with an empty line before the body.
type sample string

func (s sample) send(server *Server) (status int, body string, err error) {
	head, content, _ := strings.Cut(string(s), "\n\n")
	lines := strings.Split(head, "\n")
	req, err := http.NewRequest(http.MethodPost, server.Root+lines[0], strings.NewReader(content))
	if err != nil {
		return 0, "", err
	}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		req.Header.Set(name, value)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer res.Body.Close()
	var data bytes.Buffer
	_, err = data.ReadFrom(res.Body)
	return res.StatusCode, data.String(), err
}

// edit is pairs of old and new text, and the words of the refusal that they earn, if any.
type edit struct {
	want  string
	pairs []string
}

func refuses(want string, pairs ...string) edit { return edit{want, pairs} }
func accepts(pairs ...string) edit              { return edit{"", pairs} }

func (s sample) try(t *testing.T, edits ...edit) {
	t.Helper()
	for _, e := range append(edits, accepts()) {
		for i := 0; i < len(e.pairs); i += 2 {
			if !strings.Contains(string(s), e.pairs[i]) {
				t.Fatalf("the sample has no %s", e.pairs[i])
			}
		}
		w := &witness{TB: t}
		status, body, err := sample(strings.NewReplacer(e.pairs...).Replace(string(s))).send(Serve(w, Says("hello")))
		w.cleanup()
		if err != nil || (status == http.StatusOK) != (e.want == "") || !strings.Contains(w.failures, e.want) {
			t.Errorf("after %.200q, want the refusal %q; got %d, %.300s, %v", e.pairs, e.want, status, body, err)
		}
	}
}

func encodedPNG(width, padding int) string {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1)))
	return base64.StdEncoding.EncodeToString(append(data.Bytes(), make([]byte, padding)...))
}

var (
	dot = encodedPNG(1, 0)
	pdf = base64.StdEncoding.EncodeToString([]byte("%PDF-1.4"))
)

func sealed(api API, model, part, prefix string) string {
	return Request{API: api, Model: model}.sign("hmm", part, prefix)
}

var chatSample = sample(`/v1/chat/completions
Authorization: Bearer key

{"model":"m","stream":true,"stream_options":{"include_usage":true},
"tools":[{"type":"function","function":{"name":"read","parameters":{"type":"object"}}}],
"messages":[{"role":"system","content":"Be brief."},
{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image_url","image_url":{"url":"data:image/png;base64,` + dot + `"}},
 {"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,` + pdf + `"}}]},
{"role":"assistant","reasoning_content":"hmm","tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{\"n\":1}"}},
 {"id":"b","type":"function","function":{"name":"grep","arguments":"{}"}}]},
{"role":"tool","tool_call_id":"a","content":"one"},{"role":"tool","tool_call_id":"b","content":"two"}]}`)

func TestChatRefusals(t *testing.T) {
	chatSample.try(t,
		refuses("stream is not", `"stream":true`, `"stream":false`),
		refuses("model is empty", `"m"`, `""`),
		refuses("over 40", `"a"`, `"`+strings.Repeat("a", 41)+`"`),
		refuses("first message", `"system"`, `"assistant"`),
		refuses("holds reasoning", `"content":"one"`, `"content":"one","reasoning_content":"hmm"`),
		refuses("no name", `a.pdf`, ``),
	)
}

func TestChatReasoningReturnsOnlyToItsModel(t *testing.T) {
	w := &witness{TB: t}
	server := Serve(w, Answers(func(Request) Step { return Step{Reasoning: "hmm", Text: "hello"} }))
	for i, model := range []string{"m", "m", "other"} {
		_, body, err := sample(strings.Replace(string(chatSample), `"m"`, `"`+model+`"`, 1)).send(server)
		if err != nil || strings.Contains(body, "another model's") != (model == "other") {
			t.Errorf("request %d got %s, %v", i, body, err)
		}
	}
	w.cleanup()
}

const (
	claude         = "claude-haiku-4-5"
	budget         = `"type":"enabled","budget_tokens":1024`
	cache          = `"cache_control":{"type":"ephemeral"}`
	anthropicReply = `{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"two"}]}`
)

var (
	claudeSeal      = sealed(Anthropic, claude, "hmm", "")
	claudeThinking  = `{"type":"thinking","thinking":"hmm","signature":"` + claudeSeal + `"},`
	anthropicSample = sample(`/v1/messages
Anthropic-Version: 2023-06-01
X-Api-Key: key

{"model":"` + claude + `","stream":true,"max_tokens":2000,"thinking":{` + budget + `},` + cache + `,
"system":[{"type":"text","text":"Be brief.",` + cache + `}],
"tools":[{"name":"read","input_schema":{"type":"object"},` + cache + `}],
"messages":[{"role":"user","content":[{"type":"text","text":"hi",` + cache + `},` + anthropicImage(dot) + `
 {"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"` + pdf + `"}}]},
{"role":"assistant","content":[` + claudeThinking + `{"type":"tool_use","id":"a","name":"read","input":{"n":1}},{"type":"tool_use","id":"b","name":"grep","input":{}}]},
{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"one"},` + anthropicReply + `]}]}`)
)

func anthropicImage(data string) string {
	return `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + data + `"}},`
}

func TestAnthropicRefusals(t *testing.T) {
	wide := encodedPNG(2001, 0)
	anthropicSample.try(t,
		accepts("2023-06-01", "2026-10-21"),
		refuses("anthropic-version", "2023-06-01", "2020"),
		refuses("stream is not", `"stream":true,`, ``),
		refuses("unknown field", `"stream"`, `"store":false,"stream"`),
		refuses("max_tokens is 0", `"max_tokens":2000,`, ``),
		refuses("max_tokens is 64001", `:2000`, `:64001`),
		refuses("budget_tokens", `:1024`, `:1023`),
		refuses("budget_tokens", `:1024`, `:2000`),
		refuses("thinking.type", budget, `"type":"adaptive"`),
		refuses("thinking.type", claude, "claude-opus-4-7", claudeThinking, ""),
		refuses("effort", `"stream"`, `"output_config":{"effort":"low"},"stream"`),
		refuses("5 blocks", `"one"`, `"one",`+cache),
		refuses("text part is empty", `"hi"`, `" "`),
		refuses("message is empty", `"messages":[`, `"messages":[{"role":"user","content":[]},`),
		refuses("first message", `"messages":[`, `"messages":[{"role":"assistant","content":"x"},`),
		refuses("role", `"assistant"`, `"tool"`),
		refuses("input_schema", `{"type":"object"}`, `{"type":"object","anyOf":[]}`),
		refuses("tool name", `"grep"`, `"a.b"`),
		refuses("does not match", `"a"`, `"functions.read:0"`),
		refuses("not a JSON object", `"input":{}`, `"input":"{}"`),
		refuses("unanswered", `,`+anthropicReply, `]},{"role":"user","content":[`+anthropicReply),
		refuses("after other content", anthropicReply, `{"type":"text","text":"x"},`+anthropicReply),
		refuses("between a tool_use", `"input":{}}`, `"input":{}},{"type":"text","text":"x"}`),
		refuses("is_error", `"content":[{"type":"text","text":"two"}`, `"is_error":true,"content":[`+anthropicImage(dot)+`{"type":"text","text":"two"}`),
		refuses("out of place", `"document"`, `"file"`),
		refuses("media type", "image/png", "image/jpeg"),
		refuses("not a PDF", pdf, dot),
		refuses("5 MB", dot, encodedPNG(1, 4<<20)),
		refuses("32 MB", `"hi"`, `"`+strings.Repeat("a", 32<<20)+`"`),
		refuses("8000 pixels", dot, encodedPNG(8001, 0)),
		accepts(anthropicImage(dot), strings.Repeat(anthropicImage(wide), 20)),
		refuses("2000 pixels", anthropicImage(dot), strings.Repeat(anthropicImage(wide), 21)),
		refuses("changed", `"hmm"`, `"hmm "`),
		refuses("not one that the server issued", claudeSeal, "AAAA"+claudeSeal[4:]),
		refuses("another model's", claude, "claude-sonnet-4-5"),
		refuses("does not begin", claudeThinking, `{"type":"text","text":"x"},`+claudeThinking),
		refuses("thinking block has cache_control", `"thinking":"hmm"`, `"thinking":"hmm",`+cache),
	)
}

func TestNewerClaudesBindThinkingToWhatCameBefore(t *testing.T) {
	const model = "claude-opus-5-5"
	first := strings.NewReplacer(claude, model, budget, `"type":"adaptive","display":"summarized"`).Replace(string(anthropicSample))
	opening, _, _ := strings.Cut(first, ",\n"+`{"role":"assistant"`)
	_, body, err := sample(opening + "]}").send(Serve(t, Then(Step{Reasoning: "hmm"})))
	if err != nil {
		t.Fatal(err)
	}
	_, signature, _ := strings.Cut(body, `"delta":{"signature":"`)
	signature, _, _ = strings.Cut(signature, `"`)
	drop := []string{`"adaptive"`, `"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}`, "Be brief.", "Be long."}
	sample(strings.Replace(first, claudeSeal, signature, 1)).try(t,
		accepts(","+cache, "", `"one"`, `"three"`),
		refuses("different conversation", "Be brief.", "Be long."),
		refuses("different conversation", `"input_schema"`, `"description":"Reads.","input_schema"`),
		refuses("different conversation", anthropicImage(dot), ""),
		refuses("anthropic-beta", drop...),
		accepts(append(drop, "X-Api-Key: key", "Anthropic-Beta: thinking-binding-controls-2026-08-01")...),
	)
}

var (
	gptSeal         = sealed(Responses, "gpt-5", "rs_1", "")
	gptReasoning    = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"` + gptSeal + `"},`
	gptCall         = `{"type":"function_call","id":"fc` + afterReasoning + `1","call_id":"a","name":"read","arguments":"{\"n\":1}"},`
	responsesSample = sample(`/v1/responses
Authorization: Bearer key

{"model":"gpt-5","stream":true,"store":false,"instructions":"Be brief.","include":["reasoning.encrypted_content"],"reasoning":{"effort":"low","summary":"auto"},
"tools":[{"type":"function","name":"read","strict":false,"parameters":{"type":"object"}}],
"input":[{"role":"user","content":[{"type":"input_text","text":"hi"},{"type":"input_image","image_url":"data:image/png;base64,` + dot + `"},
 {"type":"input_file","filename":"a.pdf","file_data":"data:application/pdf;base64,` + pdf + `"}]},
` + gptReasoning + gptCall + `{"type":"function_call","call_id":"b","name":"grep","arguments":"{}"},
{"type":"function_call_output","call_id":"a","output":"one"},{"type":"function_call_output","call_id":"b","output":[{"type":"input_text","text":"two"}]}]}`)
)

func TestResponsesRefusals(t *testing.T) {
	responsesSample.try(t,
		refuses("stream is not", `"stream":true,`, ``),
		refuses("unknown field", `"stream"`, `"max_tokens":100,"stream"`),
		refuses("below 16", `"stream"`, `"max_output_tokens":1,"stream"`),
		refuses("prompt_cache_key", `"stream"`, `"prompt_cache_key":"`+strings.Repeat("k", 65)+`","stream"`),
		refuses("effort", `"low"`, `"off"`),
		refuses("not supported", "gpt-5", "gpt-4o", gptReasoning, "", afterReasoning, "_"),
		refuses("not a function", `"object"`, `"string"`),
		refuses("strict function", `"strict":false`, `"strict":true`),
		refuses("not persisted", gptSeal, ""),
		refuses("not persisted", gptCall, `{"type":"item_reference","id":"fc_1"},`),
		refuses("required reasoning item", gptReasoning, ""),
		accepts(gptReasoning, "", `"id":"fc`+afterReasoning+`1",`, ""),
		refuses("does not begin", `"id":"fc`, `"id":"toolu`),
		refuses("over 64", `"a"`, `"`+strings.Repeat("a", 65)+`"`),
		refuses("unknown", `"call_id":"a","output"`, `"call_id":"c","output"`),
		refuses("an item has the type", `"function_call_output"`, `"tool_result"`),
		refuses("has the type", gptCall, `{"role":"assistant","content":[{"type":"input_text","text":"x"}]},`+gptCall),
		refuses("assistant message is empty", gptCall, `{"role":"user","content":"x"},`+gptReasoning+gptCall),
		refuses("text part is empty", `"one"`, `""`),
		refuses("another model's", "gpt-5", "gpt-5-mini"),
		refuses("not one that the server issued", gptSeal, "unfinished"),
		refuses("another item's", "rs_1", "rs_2"),
		refuses("no summary", `"summary":[],`, ""),
		refuses("comes after", gptCall, gptCall+gptReasoning),
	)
}

const (
	gemini3      = "gemini-3-pro"
	geminiSecond = `{"functionResponse":{"name":"grep","response":{"output":"two"}}}`
)

var (
	geminiSeal   = sealed(Gemini, gemini3, `read{"n":1}`, "")
	geminiSigned = `,"thoughtSignature":"` + geminiSeal + `"`
	geminiImage  = `{"inlineData":{"mimeType":"image/png","data":"` + dot + `"}}`
	geminiSample = sample(`/v1beta/models/` + gemini3 + `:streamGenerateContent?alt=sse
X-Goog-Api-Key: key

{"systemInstruction":{"parts":[{"text":"Be brief."}]},"generationConfig":{"thinkingConfig":{"includeThoughts":true}},
"tools":[{"functionDeclarations":[{"name":"read","parametersJsonSchema":{"type":"object"}}]}],
"contents":[{"role":"user","parts":[{"text":"hi"},` + geminiImage + `,{"inlineData":{"mimeType":"application/pdf","data":"` + pdf + `"}}]},
{"role":"model","parts":[{"functionCall":{"id":"a","name":"read","args":{"n":1}}` + geminiSigned + `},{"functionCall":{"id":"b","name":"grep"}}]},
{"role":"user","parts":[{"functionResponse":{"id":"a","name":"read","response":{"output":"one"}}},` + geminiSecond + `]}]}`)
)

func TestGeminiRefusals(t *testing.T) {
	thinking := func(fields string) []string { return []string{`"includeThoughts":true`, fields} }
	early := func(pairs ...string) []string { return append(pairs, gemini3, "gemini-2.5-flash", geminiSigned, "") }
	nested := []string{`"two"}`, `"two"},"parts":[` + geminiImage + `]`}
	geminiSample.try(t,
		refuses("alt=sse", "?alt=sse", ""),
		refuses("unknown field", `"contents"`, `"messages"`),
		refuses("parametersJsonSchema", "parametersJsonSchema", "parameters"),
		refuses("role", `"model"`, `"assistant"`),
		refuses("message is empty", `"contents":[`, `"contents":[{"role":"user","parts":[]},`),
		refuses("text part is empty", `"hi"`, `""`),
		refuses("part is empty", `{"text":"hi"}`, `{}`),
		refuses("both text and a call", `"grep"}}`, `"grep"},"text":"x"}`),
		refuses("MIME type", dot, gif, "image/png", "image/gif"),
		refuses("1 results for 2 calls", ","+geminiSecond, `]},{"role":"user","parts":[`+geminiSecond),
		refuses("out of order", geminiSecond, geminiSecond+","+geminiSecond),
		refuses("out of order", `{"name":"grep"`, `{"name":"glob"`),
		refuses("unknown", `"a","name":"read","response"`, `"c","name":"read","response"`),
		refuses("no response", `,"response":{"output":"two"}`, ""),
		refuses("comes after neither", `{"role":"model"`, `{"role":"model","parts":[{"text":"x"}]},{"role":"model"`),
		accepts(nested...),
		refuses("multimodal", early(nested...)...),
		accepts(thinking(`"thinkingLevel":"LOW"`)...),
		refuses("thinking level", early(thinking(`"thinkingLevel":"LOW"`)...)...),
		refuses("both a thinking", thinking(`"thinkingLevel":"LOW","thinkingBudget":1`)...),
		refuses("out of range", thinking(`"thinkingBudget":99999`)...),
		refuses("missing a thought_signature", geminiSigned, ""),
		accepts(geminiSigned, "", geminiSecond, geminiSecond+`]},{"role":"model","parts":[{"text":"x"}]},{"role":"user","parts":[{"text":"y"}`),
		accepts(early(`"id":"a",`, "", `"id":"b",`, "")...),
		accepts(geminiSeal, "skip_thought_signature_validator"),
		accepts(geminiSeal, base64.StdEncoding.EncodeToString([]byte("skip_thought_signature_validator"))),
		refuses("its own part", `"grep"}}`, `"grep"}`+geminiSigned+`}`),
		refuses("user's part", `"hi"`, `"hi"`+geminiSigned),
		refuses("another model's", gemini3, "gemini-3-flash"),
		refuses("not one that the server issued", geminiSeal, base64.StdEncoding.EncodeToString([]byte(geminiSeal))),
	)
}
