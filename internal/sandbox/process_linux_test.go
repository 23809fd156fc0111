package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestACommandEndsWithItsOwnCodeOrSignal(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		for script, want := range map[string]Exit{"true": {}, "exit 7": {Code: 7}, "kill -INT $$": {Signal: syscall.SIGINT}} {
			if r := f.run(script); r.Exit != want || r.Leftovers {
				t.Errorf("%s: %+v, leftovers %t", script, r.Exit, r.Leftovers)
			}
		}
		if _, err := f.session.Start(t.Context(), Command{Args: []string{"./missing"}}); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing program gave %v", err)
		}
	})
}

func TestFinishKillsWhatIsLeftButNotAJob(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		job := f.start(t.Context(), "read; echo alive", Command{Job: true})
		// The output ends only when these processes have ended.
		if r := f.run("sleep 600 & timeout 600 sleep 600 &"); !r.Leftovers {
			t.Error("no leftovers were reported")
		}
		wantContains(t, job.end().output, "alive")
		if r := f.run("(setsid sh -c 'trap \"\" TERM; echo >ready; sleep 600' &); until [ -e ready ]; do :; done"); !r.Leftovers {
			t.Error("the daemon was not reported")
		}
	})
}

func TestCancellingStopsACommandThatIgnoresTheFirstSignal(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		command := f.start(ctx, "trap '' TERM; echo ready; sleep 600", Command{})
		command.line()
		cancel()
		if r := command.end(); r.Signal != syscall.SIGKILL {
			t.Errorf("it ended with %+v", r.Exit)
		}
	})
}

func TestACommandCannotReachTheAgentTheHelperOrAJob(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		job := f.start(t.Context(), "echo $$; read; true", Command{Job: true})
		scripts := []string{
			"cat /proc/$PPID/environ", "readlink /proc/$PPID/fd/2", ": </proc/$PPID/mem", "grep 'Cap\\(Prm\\|Eff\\|Amb\\).*[1-9a-f]$' /proc/self/status",
			fmt.Sprintf("perl -e 'syscall(%d, %d, '$PPID'+0, 0, 0) == 0 or die'", unix.SYS_PTRACE, unix.PTRACE_SEIZE),
			fmt.Sprintf("perl -e 'syscall(%d, 0, -3, 1) >= 0 or die'", unix.SYS_KEYCTL),
			"for fd in $(seq 3 40); do [ -e /dev/fd/$fd ] && exit; done; false",
		}
		if pid := job.line(); f.method.Mechanism == Landlock || f.method.LandlockABI >= 2 {
			scripts = append(scripts, "echo >/proc/"+pid+"/cwd/through-the-job")
		}
		if f.method.Mechanism == Landlock {
			scripts = append(scripts, "kill -0 $PPID", "kill -0 "+strconv.Itoa(os.Getpid()), "cat /proc/"+strconv.Itoa(os.Getpid())+"/environ")
		}
		f.eachFails(f.runReadOnly, scripts...)
		job.end()
	}, allMethods...)
}

func TestACommandCannotTypeIntoItsTerminal(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		// Without the filter, this request on a pipe fails as inappropriate.
		r := f.run(fmt.Sprintf(`perl -e '$c = "x"; ioctl(STDIN, %d, $c) or die $!'`, unix.TIOCSTI))
		wantContains(t, r.output, "Operation not permitted")
	})
}

func TestACommandReachesItsOwnServersAndNotTheUsers(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		users, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer users.Close()
		r := f.run(fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", users.Addr().(*net.TCPAddr).Port))
		if r.Code == 0 || len(r.Refused) != 1 || !strings.Contains(r.Explain(r.output), r.Refused[0]) {
			t.Errorf("exit code %d, refused %q, output %q", r.Code, r.Refused, r.output)
		}
		job := f.start(t.Context(), `perl -MIO::Socket::INET -e '$| = 1; $s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1");
			print $s->sockport, "\n"; print {$s->accept} "served"'`, Command{Job: true})
		wantContains(t, f.succeeds("cat </dev/tcp/127.0.0.1/"+job.line()), "served")
		job.end()
	})
}

func TestASessionRecoversFromTheDeathOfItsHelper(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		command := f.start(t.Context(), "echo x >.mcp.json; echo ready; sleep 600", Command{})
		command.line()
		helper := f.session.helper
		pid := helper.cmd.Process.Pid
		if f.method.Mechanism == Bubblewrap {
			pid = descendantsOf(pid)[0]
		}
		if err := unix.Kill(pid, unix.SIGKILL); err != nil {
			t.Fatal(err)
		}
		<-helper.ended
		if _, err := command.Wait(); err == nil {
			t.Error("Wait reported no error")
		}
		command.Finish()
		_, _ = io.ReadAll(command.output) // It ends when the command has been killed.
		f.wantMissing("ws/.mcp.json")
		f.succeeds("true")
	})
}

// agentVariable makes the test binary stand for an agent, under the method that the variable names.
const agentVariable = "SANDBOX_TEST_AGENT"

func TestCommandsDieWithTheAgentAndTheirChangesArePutBack(t *testing.T) {
	if name := os.Getenv(agentVariable); name != "" {
		var m method
		_, _ = fmt.Sscan(name, &m.Mechanism, &m.LandlockABI, &m.Bwrap)
		s := newWith(m, Options{Workspace: os.Getenv("ROOT") + "/ws", Environ: os.Environ()})
		p, err := s.Start(t.Context(), Command{
			Args: []string{"bash", "-c", "echo x >.mcp.json; setsid sleep 600 & echo $TMPDIR; sleep 600"}, Env: os.Environ(), Stdout: os.Stdout,
		})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = p.Wait()
		return
	}
	test := t.Name()
	underEach(t, func(t *testing.T, f *fixture) {
		output, stdout, _ := os.Pipe()
		defer output.Close()
		agent := exec.Command("/proc/self/exe", "-test.run", "^"+test+"$")
		agent.Dir, agent.Stdout = f.path("ws"), stdout
		agent.Env = append(slices.Clone(f.options.Environ), fmt.Sprintf("%s=%s %d %s", agentVariable, f.method.Mechanism, f.method.LandlockABI, f.method.Bwrap))
		if err := agent.Start(); err != nil {
			t.Fatal(err)
		}
		stdout.Close()
		temp := (&running{t: t, output: output}).line()
		f.wantFile("ws/.mcp.json", "x\n")
		_ = agent.Process.Kill()
		_ = agent.Wait()
		_, _ = io.ReadAll(output) // It ends when the command and its daemon have been killed.
		// The helper removes the temporary folder last.
		waitUntil(t, func() bool { return !exists(temp) })
		f.wantMissing("ws/.mcp.json")
	})
}

// TestAnOrdinaryUserIsConfinedToo repeats the tests in which permissions matter, since root passes checks that others fail.
func TestAnOrdinaryUserIsConfinedToo(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests run as an ordinary user already")
	}
	t.Parallel()
	const nobody = 65534
	cmd := exec.Command("/proc/self/exe", "-test.run", "WritesOnly|AreHidden|NeverReach|ProtectedPaths|CannotReach|OwnServers|NothingBehind")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
