package heap

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheUsualPaceReturnsAfterTheFirstCollection(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC sets the pace")
	}
	pace := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		runtime.GC()
		if metrics.Read(pace); pace[0].Value.Uint64() == 100 {
			return
		}
	}
	t.Fatalf("the pace is still %d%%", pace[0].Value.Uint64())
}
