package cmd

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const countSchema = `{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`

func (u *user) requested(want int) {
	u.t.Helper()
	if got := len(u.model.Requests()); got != want {
		u.t.Errorf("the model got %d requests, want %d", got, want)
	}
}

func (o output) failsWith(code transcript.ErrorCode, parts ...string) transcript.Result {
	o.t.Helper()
	result := o.result()
	if result.ErrorCode != code || result.Output != nil {
		o.t.Errorf("got %+v, want a failure with the code %s", result, code)
	}
	contains(o.t, "the error", result.Error, parts...)
	return result
}

// spends makes a step use 1,000 tokens, which cost $0.10 at the price that setPrice sets.
func spends(step modeltest.Step) modeltest.Step {
	step.Usage = &modeltest.Usage{Input: 900, Output: 100}
	return step
}

func calls(name, arguments string) modeltest.Step {
	return spends(modeltest.Step{Calls: []modeltest.Call{{Name: name, Arguments: arguments}}})
}

func (u *user) setPrice(more string) {
	u.write(filepath.Join(u.home, "config.toml"), "[models.\"compat/test\"]\nprice = { input = 100, output = 100 }\n"+more)
}

func TestOutputSchemaPrintsOneValueAfterSendingAMisfitBack(t *testing.T) {
	const value = "{\"n\":12345678901234567890123,\"s\":\"<\u202e>\"}"
	u := newUser(t, modeltest.Says(`{"n": "one"}`).Says("Sure:\n```json\n"+value+"\n```").Says(`{"n": 1.0}`))
	u.write("s.json", "\uFEFF"+countSchema)
	u.runs("send", "--output-schema", "s.json", "count").printsExactly(strings.ReplaceAll(value, "\u202e", `\u202e`) + "\n").notes("Asking again (2 of 4)")
	request := u.model.LastRequest()
	contains(t, "the system prompt", request.Messages[0].Text, `"required":["n"]`)
	contains(t, "the note", request.Last().Text, "/properties/n", `want "integer"`)

	result := u.runs("send", "--json", "--output-schema", "s.json", "count").prints(`"output":{"n":1.0}`).result()
	u.runs("sessions", "show", "--json", result.SessionID).prints(`"output":{"n":1.0}`)
}

func TestOutputSchemaGivesUpEvenIfTheModelWorksBetweenItsAnswers(t *testing.T) {
	var script modeltest.Script
	for _, name := range []string{"a", "b", "c", "d"} {
		script = script.Calls("read", map[string]string{"path": name}).Says("No.")
	}
	u := newUser(t, script.Says("{}").Says("{}").Says("{}").Says("{}"))
	u.write("s.json", countSchema)
	u.exits(exitFailed, "send", "--output-schema", "s.json", "count").printsExactly("").notes("tried 4 times")
	u.exits(exitFailed, "send", "--json", "--output-schema", "s.json", "count").failsWith(transcript.SchemaError, `"n"`)
}

func TestOutputSchemaBindsNoSubagentAndTakesAnAnswerThatLooksLikeACall(t *testing.T) {
	const answer = `{"name":"read","arguments":{"path":"a"}}`
	u := newUser(t, modeltest.Calls("task", map[string]string{"prompt": "look"}).Says("Prose.").Says(answer))
	u.write("s.json", `{"required": ["arguments"]}`)
	u.runs("send", "--output-schema", "s.json", "go").printsExactly(answer + "\n")
	if strings.Contains(u.model.Requests()[1].Messages[0].Text, "JSON Schema") {
		t.Error("the subagent was given the schema")
	}
}

func TestARetriedKeyIsCheckedAgainstTheSchemaToo(t *testing.T) {
	u := newUser(t, modeltest.Says("Prose."))
	u.write("s.json", countSchema)
	u.runs("send", "--key", "k", "count")
	u.exits(exitFailed, "send", "--key", "k", "--output-schema", "s.json", "count").printsExactly("").notes("does not fit")
}

func TestMistakesInTheAutomationFlagsAreRefusedBeforeAnyRequest(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.write("bad.json", `{"type": "thing"}`)
	for flags, message := range map[string]string{
		"--output-schema bad.json":  `bad.json: # has the type "thing"`,
		"--output-schema none.json": "none.json",
		"--output-schema=":          "the name of a file",
		"--max-cost 0":              "above 0",
		"--max-cost NaN":            "above 0",
		"--max-tokens -1":           "above 0",
		"--max-cost 1":              "the price of compat/test is not known",
		"--ephemeral -c":            "do not go together",
		"--ephemeral --key k":       "do not go together",
		"--deliver --max-tokens 5":  "do not go together",
	} {
		u.exits(exitUsage, append([]string{"send", "hello"}, strings.Fields(flags)...)...).printsExactly("").notes(message)
	}
	u.requested(0)
	u.runs("sessions", "list", "--json").printsExactly("[]\n")
}

func TestABudgetStopsTheTurnAndTheSessionCanGoOn(t *testing.T) {
	for _, limit := range []string{"--max-tokens=1500", "--max-cost=0.15"} {
		t.Run(limit, func(t *testing.T) {
			u := newUser(t, modeltest.Then(calls("read", `{"path":"a"}`)).Then(calls("write", `{"path":"note.txt","content":"x"}`)).
				Then(spends(modeltest.Step{Text: "Done."})))
			u.setPrice("")
			result := u.exits(exitFailed, "send", "--json", "--yes", limit, "work").failsWith(transcript.BudgetError, "raise --max-")
			if u.read("note.txt") != "" || result.Usage.OutputTokens != 200 {
				t.Errorf("a call ran after the budget was spent, or the usage %+v lacks a reply", result.Usage)
			}
			u.runs("send", "-c", limit, "go on").printsExactly("Done.\n")
		})
	}
}

func TestABudgetThatIsExactlySpentAllowsAnAnswerButNoFurtherRequest(t *testing.T) {
	u := newUser(t, modeltest.Then(spends(modeltest.Step{Text: "Done."})).Then(calls("read", `{"path":"a"}`)).Then(spends(modeltest.Step{Text: "Late."})))
	u.runs("send", "--max-tokens=1000", "one")
	u.exits(exitFailed, "send", "--json", "--max-tokens=1000", "two").failsWith(transcript.BudgetError)
	u.exits(exitFailed, "send", "--max-tokens=999", "three").printsExactly("Late.\n")
}

func TestABudgetCountsSubagents(t *testing.T) {
	u := newUser(t, modeltest.Then(calls("task", `{"prompt":"look"}`)).Then(calls("read", `{"path":"a"}`)).Says("Fine."))
	u.exits(exitFailed, "send", "--json", "--max-tokens=1500", "work").failsWith(transcript.BudgetError, "2000 tokens")
	u.requested(2)
	u.runs("send", "-c", "go on").printsExactly("Fine.\n")
}

func TestABudgetCountsAnAttemptThatBrokeOff(t *testing.T) {
	u := newUser(t, modeltest.Cuts("Half an ans"))
	u.exits(exitFailed, "send", "--json", "--max-tokens=100", "work").failsWith(transcript.BudgetError)
	u.requested(1)
}

func TestABudgetCountsACompaction(t *testing.T) {
	u := newUser(t, modeltest.Says(strings.Repeat("Many words. ", 2000)).Fails(400, "prompt is too long").Then(spends(modeltest.Step{Text: "A summary."})))
	u.runs("send", "talk")
	u.exits(exitFailed, "send", "-c", "--json", "--max-tokens=500", "more").failsWith(transcript.BudgetError, "1000 tokens")
	u.requested(3)
}

func TestASubagentCannotUseAnUnpricedModelUnderACostLimit(t *testing.T) {
	u := newUser(t, modeltest.Then(calls("task", `{"prompt":"look","profile":"other"}`)).Then(spends(modeltest.Step{Text: "Alone."})))
	u.setPrice("[profiles.other]\nmodel = \"compat/unpriced\"\n")
	u.runs("send", "--max-cost=1", "work").printsExactly("Alone.\n")
	contains(t, "the task's result", u.model.LastRequest().Last().Text, "the price of compat/unpriced is not known")
}

func TestAnAppendedPromptEndsTheSystemPromptForOneTurn(t *testing.T) {
	u := newUser(t, modeltest.Says("Oui.").Says("Yes."))
	u.runs("send", "--append-system-prompt", "Use French.", "--append-system-prompt", "Be brief.", "hello")
	with := u.model.LastRequest().Messages[0].Text
	u.runs("send", "-c", "again")
	if without := u.model.LastRequest().Messages[0].Text; strings.Contains(without, "French") || !strings.HasSuffix(with, "\n\nUse French.\n\nBe brief.\n") {
		t.Errorf("the system prompts are:\n%s\n%s", with, without)
	}
}

func TestAnEphemeralTurnLeavesNoFileHoweverItEnds(t *testing.T) {
	u := newUser(t, modeltest.Calls("write", writeNote).Says("Done.").Fails(401, "no such key"))
	result := u.runs("send", "--ephemeral", "--yes", "--json", "take a note").prints(`"changed_files":["note.txt"]`).result()
	u.exits(exitFailed, "send", "--ephemeral", "again")
	err := filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("%s is left", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	u.exits(exitUsage, "sessions", "show", result.SessionID)
	contains(t, "the note", u.read("note.txt"), "noted")
}
