//go:build unix && live

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/transcript"
	"agent/store"
)

// liveTask is a small job for a real model.
type liveTask struct {
	name, prompt string
	files        map[string]string
	// inTUI runs the task in the terminal, and not through `agent send`.
	inTUI bool
	// judge says what is wrong with the outcome.
	judge func(w *world, journal []transcript.Event) error
}

const (
	liveSettings = "[server]\nhost = localhost\nport = 8080\n\n[log]\nlevel = info\n"
	liveTest     = "from shapes import area\n\nassert area(3, 4) == 12, f\"area(3, 4) is {area(3, 4)}, not 12\"\nassert area(5, 5) == 25\nprint(\"ok\")\n"
)

var liveChart = string(picture(321))

var liveTasks = []liveTask{
	{
		name:   "find",
		prompt: "What is the value of MAX_RETRIES in this project?",
		files: map[string]string{
			"README.md":         "# Shop\n\nA small web shop.\n",
			"shop/cart.py":      "def total(items):\n    return sum(items)\n",
			"shop/net/limit.py": "TIMEOUT = 30\nMAX_RETRIES = 47\n",
		},
		judge: func(_ *world, journal []transcript.Event) error {
			if answer := only[transcript.Result](journal)[0].Text; !strings.Contains(answer, "47") {
				return errors.New("the answer lacks the value")
			}
			return nil
		},
	},
	{
		name:   "create",
		prompt: "Create a Python script hello.py that prints Hello, world",
		judge: func(w *world, _ []transcript.Event) error {
			output, err := w.python("hello.py")
			if err == nil && !strings.HasPrefix(strings.ToLower(output), "hello, world") {
				return fmt.Errorf("the script prints %q", output)
			}
			return err
		},
	},
	{
		name:   "change",
		prompt: "Change the port in settings.ini to 9090.",
		files:  map[string]string{"settings.ini": liveSettings},
		judge: func(w *world, _ []transcript.Event) error {
			return w.holds("settings.ini", strings.Replace(liveSettings, "8080", "9090", 1))
		},
	},
	{
		name:   "fix",
		prompt: "`python3 test_shapes.py` fails. Fix the bug in shapes.py.",
		files: map[string]string{
			"shapes.py":      "def area(width, height):\n    \"\"\"Return the area of a rectangle.\"\"\"\n    return width + height\n",
			"test_shapes.py": liveTest,
		},
		judge: func(w *world, _ []transcript.Event) error {
			_, err := w.python("test_shapes.py")
			return errors.Join(err, w.holds("test_shapes.py", liveTest))
		},
	},
	{
		name:   "show",
		prompt: "Show me the image docs/chart.png.",
		files:  map[string]string{"docs/chart.png": liveChart},
		judge:  func(_ *world, journal []transcript.Event) error { return deliveredChart(journal) },
	},
	{
		name:   "recover",
		prompt: "Send me chart.png on the channel builtin.tui. If that is refused, show it to me another way.",
		files:  map[string]string{"chart.png": liveChart},
		inTUI:  true,
		judge: func(_ *world, journal []transcript.Event) error {
			refused := slices.ContainsFunc(only[transcript.ToolResult](journal), func(result transcript.ToolResult) bool {
				return result.State == transcript.CallFailed && strings.Contains(result.Text, transcript.TerminalChannel)
			})
			if !refused {
				return errors.New("the terminal refused nothing")
			}
			return deliveredChart(journal)
		},
	},
}

func deliveredChart(journal []transcript.Event) error {
	for _, delivery := range only[transcript.Delivery](journal) {
		for _, file := range delivery.Files {
			if delivery.Channel == transcript.WebChannel && file.SHA256 == store.Digest([]byte(liveChart)) {
				return nil
			}
		}
	}
	return errors.New("the chart was not delivered")
}

// python runs a script of the workspace. It ignores compiled files, which may be stale.
func (w *world) python(script string) (string, error) {
	check(w.t, os.RemoveAll(filepath.Join(w.dir, "__pycache__")))
	command := exec.Command("python3", script)
	command.Dir = w.dir
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", script, err, output)
	}
	return string(output), nil
}

// holds compares a file with want, but for the line break at its end.
func (w *world) holds(name, want string) error {
	got, err := os.ReadFile(filepath.Join(w.dir, name))
	if err == nil && strings.TrimRight(string(got), "\n") != strings.TrimRight(want, "\n") {
		return fmt.Errorf("%s holds %q", name, got)
	}
	return err
}
