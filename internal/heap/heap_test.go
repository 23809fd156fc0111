package heap

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

// childEnv makes the test binary call report instead of running the tests. The first collection
// happens once in a process, so each case needs a process of its own.
const childEnv = "AGENT_TEST_HEAP_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childEnv) != "" {
		report()
		return
	}
	m.Run()
}

// report prints the heap size at which the first collection is due, and GOGC after that collection.
func report() {
	fmt.Printf("first at %d MiB, ", metric("/gc/heap/goal:bytes")>>20)
	runtime.GC()
	const percent = "/gc/gogc:percent"
	for deadline := time.Now().Add(time.Minute); metric(percent) == firstPercent && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	fmt.Printf("then GOGC=%d", metric(percent))
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheFirstCollectionIsDelayed(t *testing.T) {
	for gogc, want := range map[string]string{
		"":    "first at 12 MiB, then GOGC=100",
		"200": "first at 8 MiB, then GOGC=200", // The user's setting is left alone.
	} {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), childEnv+"=1", "GOGC="+gogc, "GOMEMLIMIT=off")
		if got, err := child.Output(); err != nil || string(got) != want {
			t.Errorf("with GOGC=%q: got %q, %v; want %q", gogc, got, err, want)
		}
	}
}
