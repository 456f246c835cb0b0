package tags_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/test/property"
)

type set = map[string]string

// The first five cases are those of the AWS Load Balancer Operator's TestDesiredArgs.
func TestDefaultTagsMatchTheOperator(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		own, platform set
		want          string
	}{
		"when there are none, it should be empty": {},
		"when only the cluster has tags, it should list them": {
			own:  set{"test-key1": "test-value1", "test-key2": "test-value2", "test-key3": "test-value3"},
			want: "test-key1=test-value1,test-key2=test-value2,test-key3=test-value3",
		},
		"when only the platform has tags, it should list them": {platform: set{"key1": "value1", "key2": "value2"}, want: "key1=value1,key2=value2"},
		"when keys clash, it should take the cluster's": {
			set{"op-key1": "op-value1", "conflict-key1": "op-value2", "conflict-key2": "op-value3"},
			set{"plat-key1": "plat-value1", "conflict-key1": "plat-value2", "conflict-key2": "plat-value3"},
			"conflict-key1=op-value2,conflict-key2=op-value3,op-key1=op-value1,plat-key1=plat-value1",
		},
		"when keys differ, it should list both": {
			set{"op-key1": "op-value1", "op-key2": "op-value2"}, set{"plat-key1": "plat-value1", "plat-key2": "plat-value2"},
			"op-key1=op-value1,op-key2=op-value2,plat-key1=plat-value1,plat-key2=plat-value2",
		},
		"when one key begins another, it should sort whole pairs": {own: set{"a": "1", "a-b": "2", "a1": "3"}, want: "a-b=2,a1=3,a=1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := tags.DefaultTags(tags.Merge(tc.platform, tc.own)); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAcceptedTagsSurviveTheControllersParser(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringMatching(`[a-c0-9_.:/=+@-]{0,6}`), rapid.StringMatching(`[a,"= \n]{1,4}`))
		want := set{"always": text.Filter(func(s string) bool { return !strings.ContainsAny(s, ",\" \n") }).Draw(t, "value")}
		for key, value := range rapid.MapOfN(text, text, 0, 12).Draw(t, "tags") {
			if one := (set{key: value}); len(tags.CheckAWS(one))+len(tags.CheckController(one)) == 0 {
				want[key] = value
			}
		}
		flags := pflag.NewFlagSet("controller", pflag.ContinueOnError)
		got := flags.StringToString("default-tags", nil, "")
		err := flags.Parse([]string{"--default-tags=" + tags.DefaultTags(want)})
		if diff := cmp.Diff(want, *got); err != nil || diff != "" {
			t.Fatalf("error %v\n%s", err, diff)
		}
	})
}

func numbered(n int) set {
	s := set{}
	for i := range n {
		s[fmt.Sprintf("k%02d", i)] = "v"
	}
	return s
}

func TestChecks(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		set             set
		aws, controller int
	}{
		"when there are 24, it should pass":                           {numbered(24), 0, 0},
		"when there are 25, it should be too many for the controller": {numbered(25), 0, 1},
		"when there are 44, it should still fit on AWS":               {numbered(44), 0, 1},
		"when there are 45, it should leave berth no room":            {numbered(45), 1, 1},
		"when text is not ASCII, it should count characters":          {set{strings.Repeat("é", 127): strings.Repeat("é", 255)}, 0, 1},
		"when key and value are too long, it should report both":      {set{strings.Repeat("k", 128): strings.Repeat("v", 256)}, 2, 0},
		"when a value holds a comma, it should be refused":            {set{"k": "a,b=c"}, 1, 1},
		"when keys differ only in case, it should be refused":         {set{"Team": "a", "team": "b"}, 1, 0},
		"when keys are reserved, it should refuse each":               {set{"NAME": "", "Berth-UID": "", "AWS:x": "", "kubernetes.io/role/elb": "", "": ""}, 5, 0},
		"when a value ends in a space, it should be refused":          {set{"k": "v "}, 1, 1},
		"when the controller cannot take a key, it should say so":     {set{"a=b": "", "elbv2.k8s.aws/cluster": ""}, 0, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if aws, controller := tags.CheckAWS(tc.set), tags.CheckController(tc.set); len(aws) != tc.aws || len(controller) != tc.controller {
				t.Errorf("got %v and %v; want %d and %d faults", aws, controller, tc.aws, tc.controller)
			}
		})
	}
}

func TestFitPutsOwnTagsFirst(t *testing.T) {
	t.Parallel()
	fitted, leftOff := tags.Fit(3, set{"z": "own"}, set{"Z": "user", "a": "1", "b": "2", "c": "3", "d": "4"})
	if diff := cmp.Diff(set{"z": "own", "a": "1", "b": "2"}, fitted) + cmp.Diff([]string{"c", "d"}, leftOff); diff != "" {
		t.Error(diff)
	}
}
