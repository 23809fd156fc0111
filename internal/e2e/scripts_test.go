//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	model "agent/internal/model/modeltest"
)

// obedient is the scripts' model. The prompt "call TOOL JSON" makes it call a tool
// and then quote the result, "fail STATUS" and "hang" do as they say, and anything
// else is quoted back.
func obedient(req model.Request) model.Step {
	last := req.Last()
	verb, rest, _ := strings.Cut(last.Text, " ")
	switch {
	case last.Role == "tool":
		return model.Step{Text: "result: " + last.Text}
	case verb == "call":
		tool, arguments, _ := strings.Cut(rest, " ")
		return model.Step{Text: "Calling.", Calls: []model.Call{{Name: tool, Arguments: arguments}}}
	case verb == "fail":
		status, _ := strconv.Atoi(rest)
		return model.Step{Status: status, Message: "the server says no"}
	case verb == "hang":
		return model.Step{Text: "so far", Hang: true}
	case verb == "system":
		return model.Step{Text: req.Messages[0].Text}
	}
	return model.Step{Text: fmt.Sprintf("message %d, %d images: %s", len(req.Messages)-1, len(last.Images), last.Text)}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, newWorld(t, model.Answers(obedient)).env...)
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
			return os.WriteFile(filepath.Join(env.WorkDir, "plot.png"), picture(30), 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE PROGRAM ARGS... is exec that requires an exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d", code)
				}
			},
		},
	})
}
