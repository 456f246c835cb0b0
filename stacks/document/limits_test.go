package document_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/document"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// It is not parallel, since it counts the whole process's allocations.
func TestLargeDocumentsCostLittleAndGetAShortAnswer(t *testing.T) {
	const tooMany, more = "more than 50000 values", "there are more faults"
	long := strings.Repeat("k", 200_000)
	tags := "  tags:\n" + numbered("    aws:<a-key-that-neither-cloud-takes-%d: a\n", 3000)
	for name, tc := range map[string]struct{ text, last string }{
		"a flow list":      {"a: [" + strings.Repeat("1,", 500_000) + "1]", tooMany},
		"a JSON list":      {`{"a": [` + strings.Repeat("1,", 500_000) + "1]}", tooMany},
		"a block list":     {"a:\n" + strings.Repeat("-\n", 500_000), tooMany},
		"a block mapping":  {strings.Repeat("a:\n", 300_000), tooMany},
		"comments":         {"a: 1\n" + strings.Repeat("#\n\n", 300_000), tooMany},
		"unknown keys":     {numbered("unknown%d: 1\n", 24_000), more},
		"faulty labels":    {"labels:\n" + numbered("  _%d: a\n", 20_000), more},
		"tags on no cloud": {"spec:\n" + tags, more},
		"tags on both":     {"spec:\n  aws: {}\n  azure: {}\n" + tags, more},
		"a long key":       {`{"spec": {"` + long + `": 1}}`, "region and account"},
		"a long value":     {`{"spec": {"aws": {"account": "111111111111", "region": "` + long + `"}}}`, "is required"},
		"keys in long key": {`{"spec": {"identity": {"roles": [{"policy": {"Statement": {"Condition": {"` + long + `": {` + numbered(`"%d": {},`, 10_000) + `"z": {}}}}}}]}}}`, more},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		faults := document.Read([]byte(tc.text)).Check()
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 64 {
			t.Errorf("%s: reading it allocated %d MiB", name, allocated)
		}
		if len(faults) == 0 || len(faults) > 100 || len(faults.Error()) > 48<<10 {
			t.Errorf("%s: %d faults of %d bytes", name, len(faults), len(faults.Error()))
		} else if last := faults[len(faults)-1].Message; !strings.Contains(last, tc.last) {
			t.Errorf("%s: the last fault is %q", name, last)
		}
	}
}
