//go:build unix

package tool

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"agent/internal/policy"
)

func newJobBench(t *testing.T) *bench {
	t.Parallel()
	b := newBench(t, nil)
	b.env.Jobs, b.from.Origin.Session = NewJobs(), "mine"
	t.Cleanup(b.env.Jobs.Close)
	return b
}

// background starts a job in a turn that then ends.
func (b *bench) background(command string) (id, text string) {
	b.Helper()
	turn, end := context.WithCancel(b.Context())
	defer end()
	result, err := b.prepared("shell", object{"command": command, "background": true}).Run(turn)
	b.must(err)
	return regexp.MustCompile(`Job (\w+) is running`).FindStringSubmatch(result.Text)[1], result.Text
}

const untilGo = "until [ -e go ]; do sleep 0.02; done"

func TestAJobOutlivesItsTurnAndIsReadOnce(t *testing.T) {
	b := newJobBench(t)
	b.judged(b.prepared("shell", object{"command": "ls", "background": true}), policy.Ask)
	b.judged(b.prepared("job", nil), policy.Allow)
	b.gives("job", nil, "(no jobs)")

	id, text := b.background("echo first; " + untilGo + "; echo second; exit 3")
	b.says(b.text("job", nil), id+" (running) echo first")
	b.put("go", "")
	text += b.text("job", object{"id": id, "wait_seconds": 60})
	if strings.Count(text, "first") != 1 || !strings.HasSuffix(text, "second\n[Job "+id+" has ended: exit code 3.]") {
		t.Errorf("got %q", text)
	}
	b.says(b.text("job", object{"id": id, "stop": true}), "(no new output)", "exit code 3")
	b.fails("job", object{"stop": true}, "give the id")
}

func TestAJobThatEndsAtOnceGivesItsExit(t *testing.T) {
	b := newJobBench(t)
	b.env.Jobs.startWait = time.Minute
	result, err := b.call("shell", object{"command": "echo no port; exit 2", "background": true})
	b.says(fmt.Sprint(result.Text, err), "no port", "ended already", "exit code 2")
	b.fails("shell", object{"command": "sleep 300", "background": true, "timeout_seconds": 0.01}, "timed out")
}

func TestAJobBelongsToItsSessionAndItsProcess(t *testing.T) {
	b := newJobBench(t)
	id, _ := b.background("sleep 300")
	b.from.Origin.Session = "another"
	b.gives("job", nil, "(no jobs)")
	b.fails("job", object{"id": id, "stop": true}, "no job")
	if b.env.Jobs.Stop("another", id) == nil || !b.env.Jobs.List("mine")[0].Running {
		t.Error("another session stopped the job")
	}
	b.from.Origin.Session, b.env.Jobs = "mine", NewJobs()
	b.fails("job", object{"id": id}, "after a restart")
}

func TestStoppingAJobEndsEveryProcess(t *testing.T) {
	for name, stop := range map[string]func(b *bench, id string){
		"tool": func(b *bench, id string) { b.says(b.text("job", object{"id": id, "stop": true}), "has ended: stopped") },
		"user": func(b *bench, id string) { b.must(b.env.Jobs.Stop("mine", id)) },
		"close": func(b *bench, _ string) {
			b.env.Jobs.Close()
			b.fails("shell", object{"command": "true", "background": true}, "shutting down")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newJobBench(t)
			var id string
			waitForAll := b.lifeline(func() { id, _ = b.background("exec 3>alive; trap '' TERM; sleep 300 & echo >&3; sleep 300") })
			stop(b, id)
			waitForAll()
		})
	}
}

func TestAnInterruptEndsAWaitButNotTheJob(t *testing.T) {
	b := newJobBench(t)
	id, _ := b.background("sleep 300")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := b.prepared("job", object{"id": id, "wait_seconds": 600}).Run(ctx); err == nil || !b.env.Jobs.List("mine")[0].Running {
		t.Errorf("got %v and %+v", err, b.env.Jobs.List("mine"))
	}
}

func TestJobsAreBoundedInNumber(t *testing.T) {
	b := newJobBench(t)
	start := func(session string) (*job, error) {
		return b.env.Jobs.start(session, "", b.env.newOutput(), func(ctx context.Context, _ io.Writer, _ *serverList) (string, error) {
			<-ctx.Done()
			return "", nil
		})
	}
	for i := range maxKeptJobs {
		_, err := start(fmt.Sprint(i / maxRunningJobs))
		b.must(err)
	}
	for session, want := range map[string]string{"0": "8 jobs are running", "new": "64 jobs"} {
		_, err := start(session)
		b.says(fmt.Sprint(err), want)
	}
	b.must(b.env.Jobs.Stop("0", b.env.Jobs.List("0")[3].ID))
	if _, err := start("0"); err != nil || len(b.env.Jobs.List("0")) != maxRunningJobs {
		t.Errorf("got %v and %+v", err, b.env.Jobs.List("0"))
	}
}

func TestAJobHasOneAllowanceOnDiskHoweverOftenItIsRead(t *testing.T) {
	j, lines := &job{liveOutput: liveOutput{out: &output{dir: t.TempDir()}}}, []byte(strings.Repeat("1234567\n", 1<<17))
	for _, want := range []string{"All of it is in", "The first 24 MiB is in", "used up its room"} {
		for range 40 {
			_, _ = j.Write(lines)
		}
		if text := j.take(); !strings.Contains(text, want) || len(text) > 50<<10 {
			t.Errorf("%d bytes do not say %q", len(text), want)
		}
	}
	if files, _ := os.ReadDir(j.out.dir); len(files) != 2 {
		t.Errorf("saved %d files", len(files))
	}
}

func TestARunningCommandReportsTheEndOfItsOutput(t *testing.T) {
	b := newJobBench(t)
	b.from.Progress = func(text string) {
		if len(text) > progressBytes || !utf8.ValidString(text) {
			t.Errorf("a report of %d bytes is too long or not UTF-8", len(text))
		}
		if strings.HasSuffix(text, "€€waiting") {
			_ = os.WriteFile(b.path("go"), nil, 0o600)
		}
	}
	b.says(b.text("shell", object{"command": `printf '€%.0s' $(seq 5000); printf 'waiting\342'; ` + untilGo + "; echo done"}), "done")
}
