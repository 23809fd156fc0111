package repair

import (
	"encoding/json"
	"slices"

	"agent/internal/transcript"
)

// translate rewrites the arguments of other agents' tools that have an exact
// equivalent in s, where a new name or type is not enough.
func (s *schema) translate(members []member) (translated []member, changed bool) {
	isGrep := s.has("files_only") && !s.has("output_mode") && !slices.ContainsFunc(members, func(m member) bool { return m.name == "files_only" })
	for _, m := range members {
		switch {
		case isGrep && (m.is("-n", `true`) || m.is("output_mode", `"content"`)): // This is what grep does anyway.
			changed = true
			continue
		case isGrep && m.is("output_mode", `"files_with_matches"`):
			m, changed = member{"files_only", json.RawMessage("true")}, true
		case m.name == "command" && s.Properties[m.name] != nil && s.Properties[m.name].Type == "string":
			if script := scriptOf(m.value); script != nil {
				m.value, changed = script, true
			}
		}
		translated = append(translated, m)
	}
	return translated, changed
}

func (m member) is(name, value string) bool { return m.name == name && string(m.value) == value }

// scriptOf returns SCRIPT from ["bash", "-lc", SCRIPT], and nil from any other value.
func scriptOf(value json.RawMessage) json.RawMessage {
	var words []string
	if value[0] != '[' || json.Unmarshal(value, &words) != nil || len(words) != 3 ||
		!slices.Contains([]string{"bash", "sh"}, words[0]) || !slices.Contains([]string{"-c", "-lc"}, words[1]) {
		return nil
	}
	script, _ := transcript.JSON(words[2])
	return script
}
