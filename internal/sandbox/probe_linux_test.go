package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestABubblewrapThatFailsIsPassedOver(t *testing.T) {
	t.Parallel()
	landlock := methodNamed(t, "Landlock1")
	_, support := probe([]candidate{{method: method{Mechanism: Bubblewrap, Bwrap: "/bin/false"}}, {method: landlock}})
	if support.Mechanism != Landlock {
		t.Errorf("got %+v", support)
	}
	wantContains(t, support.Reason, "bubblewrap: the sandbox did not start")
	wantContains(t, strings.Join(support.Gaps, "\n"), ".git/hooks", ".env", "signals", "from one folder to another")
}

func TestWithNoMechanismTheReasonsAreGiven(t *testing.T) {
	_, support := probe([]candidate{{method{Mechanism: Bubblewrap}, errors.New("one")}, {method{Mechanism: Landlock}, errors.New("two")}})
	if support.Mechanism != None || support.Reason != "bubblewrap: one; Landlock: two" {
		t.Errorf("got %+v", support)
	}
}

func TestABwrapThatACommandCouldHaveWrittenIsNotUsed(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/bwrap", []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	if path, err := findBubblewrap(); err == nil {
		t.Errorf("found %s", path)
	}
}

// BenchmarkTrue measures what the sandbox adds to a command in a repository.
func BenchmarkTrue(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("true").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, name := range []string{"bubblewrap", "Landlock"} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, methodNamed(b, name))
			f.options.Environ = append(f.options.Environ, "PATH="+os.Getenv("PATH"))
			f.write("ws/.env", "TOKEN=marker")
			f.asUser("git init -q")
			f.succeeds("true")
			for b.Loop() {
				p, err := f.session.Start(b.Context(), Command{Args: []string{"true"}})
				if err != nil {
					b.Fatal(err)
				}
				_, _ = p.Wait()
				p.Finish()
			}
		})
	}
}

func TestTheSelfTestPassesWhenTMPDIRHasBeenRemoved(t *testing.T) {
	m := methodNamed(t, "Landlock")
	t.Setenv("TMPDIR", t.TempDir()+"/removed")
	if _, err := selfTest(m); err != nil {
		t.Error(err)
	}
}
