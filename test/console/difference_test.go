//go:build browser

package console

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/test/apitest"
	"github.com/berth-infra/berth/test/property"
)

// value draws JSON from so few words that two values often agree in part.
func value(depth int) *rapid.Generator[any] {
	word := rapid.SampledFrom([]string{"a", "b", "name"})
	leaf := rapid.SampledFrom([]any{"x", "y", "1", 1, true, ""})
	if depth == 0 {
		return leaf
	}
	return rapid.OneOf(leaf, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(), rapid.MapOfN(word, value(depth-1), 0, 3).AsAny())
}

// leaves lists the values at the ends of some JSON, each with the keys that lead to it.
func leaves(path string, v any) (list []string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			list = append(list, leaves(path, item)...)
		}
	case map[string]any:
		for key, item := range v {
			list = append(list, leaves(path+key+".", item)...)
		}
	default:
		list = []string{fmt.Sprintf("%s%#v", path, v)}
	}
	return list
}

func TestADifferenceMarksWhateverIsGainedOrLost(t *testing.T) {
	t.Parallel()
	page := open(t, apitest.Start(t, server.Config{}).URL, desk)
	page.sees("Sign in")
	property.Check(t, func(t *rapid.T) {
		from, to := value(3).Draw(t, "from"), value(3).Draw(t, "to")
		pair, _ := json.Marshal([]any{from, to})
		signs := eval[string](page, fmt.Sprintf("import('./console/difference.js').then(({compare}) => compare(...%s).map(line => line.sign).join(''))", pair))
		before, after := leaves("", from), leaves("", to)
		lost := slices.ContainsFunc(before, func(leaf string) bool { return !slices.Contains(after, leaf) })
		gained := slices.ContainsFunc(after, func(leaf string) bool { return !slices.Contains(before, leaf) })
		if lost && !strings.Contains(signs, "-") || gained && !strings.Contains(signs, "+") || reflect.DeepEqual(from, to) && strings.TrimSpace(signs) != "" {
			t.Fatalf("%s has the signs %q", pair, signs)
		}
	})
}
