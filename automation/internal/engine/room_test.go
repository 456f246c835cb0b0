package engine

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
)

func TestNoCheckpointIsWrittenToADiskThatIsNearlyFull(t *testing.T) {
	s := &Session{engine: &Engine{StateURL: "file://" + t.TempDir(), Clock: clockwork.NewRealClock(), RunTimeout: time.Hour}, stack: "a"}
	var orders bytes.Buffer
	running := newRun(s, &child{encoder: json.NewEncoder(&orders)}, Request{Action: Up})
	running.watch()
	if orders.Len() > 0 {
		t.Fatalf("with room on the disk, the run was told %s", &orders)
	}

	defer func(room uint64) { minimumRoom = room }(minimumRoom)
	minimumRoom = math.MaxUint64
	running.watch()
	var told order
	if err := json.Unmarshal(orders.Bytes(), &told); err != nil || !told.Interrupt {
		t.Errorf("without room, the run was told %q", &orders)
	}
	running.done = &done{Failed: true}
	for name, result := range map[string]Result{"the interrupted run": running.result(""), "a new run": s.execute(t.Context(), job{Request: Request{Action: Up}})} {
		if len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Message, "make room") {
			t.Errorf("%s ended with %+v", name, result)
		}
	}
	if failure := s.engine.checkRoom(remove); failure != nil {
		t.Errorf("a stack cannot be removed: %v", failure)
	}
}
