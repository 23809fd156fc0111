package project

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestArgumentsFillThePlaceholders(t *testing.T) {
	for _, c := range []struct {
		template
		arguments, want string
	}{
		{template{text: "Fix $ARGUMENTS now"}, ` a  "b" `, `Fix a  "b" now`},
		{template{text: "$2, $1."}, `"a b" don't`, "don't, a b."},
		{template{text: "$1 [$2]"}, "a", "a []"},
		{template{text: "$1 and $3"}, "a b c", "a and c"},
		{template{text: "Review"}, "a\nb", "Review\n\na\nb"},
		{template{text: "Review"}, "", "Review"},
		{template{text: "Fix $1"}, "a and be brief", "Fix a\n\nand be brief"},
		{template{text: "$1 $2 $ARGUMENTS"}, "$2 $ARGUMENTS", "$2 $ARGUMENTS $2 $ARGUMENTS"},
		{template{text: "$15 $1.50 $0 $ARGUMENTS_X"}, "a", "$15 $1.50 $0 $ARGUMENTS_X\n\na"},
		{template{text: "$1"}, `"open`, `"open`},
		{template{text: "Pay $$1 from $HOME"}, "7", "Pay $7 from $HOME"},
		{template{text: "Buy $1, which costs $5"}, "tea", "Buy tea, which costs $5"},
		{template{text: "Buy $1, which costs $3"}, "tea", "Buy tea, which costs $3"},
		{template{text: "It costs $5. $ARGUMENTS"}, "a b c d e f", "It costs $5. a b c d e f"},
		{template{text: "Of $1:\n```\nawk '{print $2}'\n```"}, "a", "Of a:\n```\nawk '{print $2}'\n```"},
		{template{text: "$ARGUMENTS[1] ${ARGUMENTS}"}, "a b", "b a b"},
		{template{text: "$0 to $1", mayCountFromZero: true}, "a b", "a to b"},
		{template{text: "$1 costs $0", mayCountFromZero: true}, "a", "a costs $0"},
		{template{text: "$to $from", names: []string{"from", "to"}}, "a b", "b a"},
		{template{text: "It costs $1: ${CLAUDE_SKILL_DIR}/a", skillDir: "/s"}, "", "It costs $1: /s/a"},
		{template{text: "$FILE $WHY $$1 $HOME", forCodex: true}, `WHY="it is slow" FILE=a.go`, "a.go it is slow $1 $HOME"},
	} {
		if got, err := c.expand(c.arguments); err != nil || got.Text != c.want {
			t.Errorf("%q with %q gives %q and %v, want %q", c.text, c.arguments, got.Text, err, c.want)
		}
	}
}

func TestCommandsAreThoseOfTheFileAlone(t *testing.T) {
	for text, want := range map[string][]string{
		"Status: !`git status`\n- **Log:** !`git log $1`": {"git status", "git log '!`id`'"},
		"!`ls` !`ls`":                           {"ls"},
		"```!\nnode -v\nnpm -v\n```":            {"node -v\nnpm -v"},
		"!`ps | awk '{print $1}'`":              {"ps | awk '{print $1}'"},
		"Do $ARGUMENTS and $1":                  nil,
		"Done!`ls`, `a !` and `b`, `` !`ls` ``": nil,
	} {
		if got, err := (template{text: text}).expand("!`id`"); err != nil || !slices.Equal(got.Shell, want) {
			t.Errorf("%q runs %q with %v, want %q", text, got.Shell, err, want)
		}
	}
}

func TestAnArgumentReachesACommandAsPlainText(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash")
	}
	for _, command := range []string{`printf %s $1`, `printf %s "$1"`, `printf %s '$1'`, `printf %s $ARGUMENTS`, `printf %s "$ARGUMENTS"`, `printf %s "$(printf %s $1)"`} {
		for _, argument := range []string{"a;echo${IFS}b", "$(echo)", "`echo`", `a'b"c\`, "*", "a>b", "~", "#1", "HEAD~1"} {
			message, _ := template{text: "!`" + command + "`"}.expand(argument)
			shell := exec.Command("bash", "-c", message.Shell[0])
			shell.Dir = t.TempDir()
			if got, err := shell.Output(); err != nil || string(got) != argument {
				t.Errorf("%s prints %q with %v, want %q", message.Shell[0], got, err, argument)
			}
		}
	}
}

func TestAnExpansionIsBounded(t *testing.T) {
	for text, want := range map[string]string{strings.Repeat("$ARGUMENTS ", 20000): "too long", strings.Repeat("!`ls` ", 51): "51 commands", "!`" + strings.Repeat("x", 17<<10) + "`": "16 KiB"} {
		if _, err := (template{text: text}).expand(strings.Repeat("x", 1<<20)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
