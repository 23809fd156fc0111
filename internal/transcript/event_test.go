package transcript

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestEveryEventSurvivesJSON(t *testing.T) {
	files := []File{{"f", "a.png", "image/png", 9, "00", &File{ID: "g"}}}
	anchor, usage, window, raw := Anchor{2, 1}, Usage{4, 3, 2, 1, 0.25}, Context{7, 9}, json.RawMessage(`{"a":"b < c && d"}`)
	details := Details{Count{3, "line"}, new(0), []Todo{{"t", TodoPending}}, Sandboxed, true, []int{0}}
	bodies := []Body{
		User{"m", "é\n色", files, FromTerminal, "k", []string{"u"}, true, true, true, true, "reviewer", &Slash{Typed: "/s", Skill: "s", Shell: []string{"ls"}}}, Queued{ID: "m", Steers: true}, Steer{ID: "m", Files: files},
		Revoked{"edit"}, Rewind{3, true, true, true, 1, []string{"p"}, "c1", "c2", []Edit{{Path: "p"}}, window}, Output{anchor, "t"}, Withdrawn{"m"},
		Assistant{"p/m", "t", []Reasoning{{"r", raw}}, []Call{{"c", "shell", raw, "why", raw, Display{ExternalCard, "l", "s", "about"}}}, usage, window, true, true, true, true, true},
		Approval{"a", anchor, "shell", Preview{"title", "ls", "diff", "t", files}, []string{"shell(ls)"}, []string{"auto"}, true, "go.dev:443"},
		Decision{"a", AllowSession, []string{"shell(ls)"}, []string{"edit"}, "m", "auto"}, ToolStart{anchor, "edit", &Edit{"p", &files[0], &files[0], "00", true}, "c1"},
		ToolResult{anchor, "edit", CallOK, "t", files, "diff", details, []Instructions{{"a/AGENTS.md", "t"}}, FileVersion{Path: "p", SHA256: "00"}, "c2"},
		Setting{"p/m", "low", "build", "plan", "network(go.dev)"}, Task{anchor, "name", "t", "reviewer"},
		Delivery{"d", WebChannel, "to", "t", files, Origin{ByModel, "s", "m", "c"}, anchor, "k"},
		Question{"q", anchor, "?", FormFormat, []string{"o"}, raw, "u", "/c", time.Unix(9, 0).UTC(), "web", "r:v", "docs"},
		Answer{"q", raw, FromBrowser}, Attached{files},
		Compaction{"s", 5, usage, window, "v", &Carried{[]LoadedSkill{{"s", "t"}}, "c"}}, MediaRefused{"p/m", []string{"f"}, "why"}, Notice{"t", "m", FileVersion{Path: "p", SHA256: "00"}, Cut{9, 1}, &QueueChange{[]string{"m"}, []string{"n"}}, &files, &Restored{"c2", true}, HookRun{"UserPromptSubmit", 3, true}},
		Result{Failed, "why", LoopError, "s", "m", "t", raw, []string{"d"}, usage, usage, window, Changes{[]string{"p"}, 2, 1, []LeftOut{{".env", "secret"}}, 0, "c2"}}, Delta{true, "t", "r"}, BacklogDone{},
	}
	if len(bodies) != len(decoders) {
		t.Fatalf("%d of the %d types are tried", len(bodies), len(decoders))
	}
	for _, body := range bodies {
		want := Event{7, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), "task", body}
		data, err := JSON(want)
		if err != nil {
			t.Fatal(err)
		}
		var got Event
		if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s came back as %+v, %v", data, got, err)
		}
	}
}

func TestAnEventIsOneFlatObject(t *testing.T) {
	for want, e := range map[string]Event{
		`{"v":1,"type":"notice","seq":3,"text":"a\nb"}`: {Seq: 3, Body: Notice{Text: "a\nb"}},
		`{"v":1,"type":"backlog_done"}`:                 {Body: BacklogDone{}},
	} {
		if got, err := json.Marshal(e); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestAnUnknownTypeIsRefused(t *testing.T) {
	if err := json.Unmarshal([]byte(`{"v":1,"type":"hologram"}`), new(Event)); err == nil {
		t.Error("it was accepted")
	}
}

func TestAnActorIsFoundInTheEnvelopeAlone(t *testing.T) {
	body := Answer{Answer: json.RawMessage(`{"time":"now","actor":"someone"}`)}
	for _, want := range []string{"", "t3-0"} {
		if data, err := JSON(Event{1, time.Now(), want, body}); err != nil || ActorOf(data) != want {
			t.Errorf("the actor of %s is %q, %v", data, ActorOf(data), err)
		}
	}
}

func TestTheManualNamesEveryEventAndField(t *testing.T) {
	manual, err := os.ReadFile("../../docs/scripting.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(manual), "## Events")
	seen := map[reflect.Type]bool{}
	var check func(of reflect.Type, text string)
	check = func(of reflect.Type, text string) {
		for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct || seen[of] {
			return
		}
		seen[of] = true
		for _, field := range reflect.VisibleFields(of) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				if !strings.Contains(text, "`"+name+"`") {
					t.Errorf("the manual lacks %s of %s", name, of.Name())
				}
				check(field.Type, section)
			}
		}
	}
	for name, decode := range decoders {
		_, row, found := strings.Cut(section, "\n| `"+name+"` |")
		if row, _, _ = strings.Cut(row, "\n"); !found {
			t.Errorf("the manual lacks the event %s", name)
		} else if body, _ := decode([]byte("{}")); !strings.Contains(row, "As `user`") {
			check(reflect.TypeOf(body), row)
		}
	}
}
