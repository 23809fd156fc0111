//go:build unix

package tool

import (
	"os"
	"testing"
)

func TestLiveOutputShowsTheLatestStateOfAProgressBar(t *testing.T) {
	b := newJobBench(t)
	b.from.Progress = func(text string) {
		if text == "step\n50%" {
			_ = os.WriteFile(b.path("go"), nil, 0o600)
		}
	}
	command := `printf '\033[32mstep\033[m\n10%%\r50%%'; ` + untilGo + `; printf '\r\033[Kok\n'`
	b.gives("shell", object{"command": command, "timeout_seconds": 20}, "step\nok\n")
}

func TestAJobsLineIsGivenAgainOnceItIsRedrawn(t *testing.T) {
	j := &job{liveOutput: liveOutput{out: &output{}}}
	for _, step := range []struct{ written, want string }{
		{"a\n10%\r20%", "a\n20%"}, {"\r30%\r40%\033[", "40%"}, {"1m", ""}, {" done\n", " done\n"}, {"\033[2Ab\n\n", "b\n"},
	} {
		_, _ = j.Write([]byte(step.written))
		if got := j.take(); got != step.want {
			t.Errorf("after %q the job gives %q, not %q", step.written, got, step.want)
		}
	}
}
