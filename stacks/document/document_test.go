package document_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/internal/spectest"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/test/property"
)

type set = map[string]string

func TestExamplesAreValid(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("../../examples/*.yaml")
	if len(files) == 0 {
		t.Fatal("found no example")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if faults := document.Read(data).Check(); err != nil || len(faults) > 0 {
			t.Errorf("%s: %v %v", file, err, faults)
		}
	}
}

func TestReadKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	const text = "# Ours.\nname: x # Short.\nspec:\n  aws:\n    region: us-east-1\n    account: 012345678901\n  tags: {a: 1.10, b: no, c: 0042, 7: null}\n"
	const asJSON = `{"name":"x","spec":{"aws":{"region":"us-east-1","account":"012345678901"},"tags":{"a":1.10,"b":"no","c":"0042","7":"null"}}}`
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	want := spec.Cluster{Name: "x", Spec: spec.Spec{
		AWS: &spec.AWS{Region: "us-east-1", Account: "012345678901"}, Tags: set{"a": "1.10", "b": "no", "c": "0042", "7": "null"},
	}}
	for when, data := range map[string]string{
		"it is YAML":                text,
		"it is JSON":                asJSON,
		"it has a BOM and CRLF":     "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"it is JSON with a BOM":     "\ufeff" + asJSON,
		"it is UTF-16":              utf16(unicode.LittleEndian, text),
		"it is big-endian UTF-16":   utf16(unicode.BigEndian, asJSON),
		"it has document markers":   "---\n" + text + "---\n",
		"it has what berth sets":    text + "uid: u\ngeneration: 3\nstatus: {conditions: []}\n",
		"it has aliases and merges": strings.Replace(text, "{a: 1.10,", "{<<: {a: &v 1.10, b: overridden}, a: *v,", 1),
	} {
		t.Run("when "+when+", it should read the same", func(t *testing.T) {
			t.Parallel()
			doc := document.Read([]byte(data))
			if diff := cmp.Diff(want, doc.Cluster); diff != "" || len(doc.Check()) > 0 {
				t.Errorf("faults %v\n%s", doc.Check(), diff)
			}
		})
	}
}

func TestJSONAndYAMLReadAlike(t *testing.T) {
	t.Parallel()
	text := rapid.OneOf(rapid.StringMatching(`[ -~é😀]{0,8}`), rapid.SampledFrom([]string{"null", "~", "1e3", "0x10", "on", "2001-01-01", "*a"}))
	property.Check(t, func(t *rapid.T) {
		want := spec.Cluster{Name: text.Draw(t, "name"), Spec: spec.Spec{
			Tags: rapid.MapOfN(text, text, 0, 4).Draw(t, "tags"), Paused: rapid.Bool().Draw(t, "paused"),
			PrivateLink: spec.PrivateLink{Services: []spec.Service{{Port: rapid.IntRange(0, 65535).Draw(t, "port"), Records: rapid.SliceOfN(text, 0, 3).Draw(t, "records")}}},
		}}
		asJSON, err := json.Marshal(want)
		var loose any
		if err != nil || json.Unmarshal(asJSON, &loose) != nil {
			t.Fatalf("%+v does not encode", want)
		}
		asYAML, err := yaml.Marshal(loose)
		for _, data := range [][]byte{asJSON, asYAML} {
			doc := document.Read(data)
			if diff := cmp.Diff(want, doc.Cluster, cmpopts.EquateEmpty()); err != nil || diff != "" || len(doc.Faults) > 0 {
				t.Fatalf("%s\n%v %v\n%s", data, err, doc.Faults, diff)
			}
		}
	})
}

func TestFaultsOfForm(t *testing.T) {
	t.Parallel()
	bomb := "status:\n- &a0 {k: v}\n"
	for i := range 30 {
		bomb += fmt.Sprintf("- &a%d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for name, tc := range map[string]struct {
		text, field string
		line        int
		says        string
	}{
		"when it holds only a comment, it should be empty":       {"# Nothing.\n", "", 1, "empty"},
		"when it is JSON's null, it should be empty":             {"null", "", 1, "empty"},
		"when it is a list, it should ask for a mapping":         {"[1]", "", 1, "mapping"},
		"when it is indented with tabs, it should say so":        {"spec:\n\taws: {}", "", 2, "spaces"},
		"when it has two documents, it should refuse the second": {"name: a\n---\nname: b", "", 2, "second document"},
		"when a YAML key repeats, it should give both lines":     {"name: a\nname: b", "name", 2, "first on line 1"},
		"when a JSON key repeats, it should give both lines":     {"{\n\"name\": \"a\",\n\"name\": \"b\"}", "name", 3, "first on line 2"},
		"when a field is misspelt, it should name the nearest":   {"spec:\n  network:\n    workerSubents: []", "spec.network.workerSubents", 3, `"workerSubnets"`},
		"when a field is miscased, it should name the right one": {"spec: {aws: {roleARN: x}}", "spec.aws.roleARN", 1, `"roleArn"`},
		"when a list is a single value, it should say so":        {"spec: {network: {zones: a}}", "spec.network.zones", 1, "list"},
		"when a port is no number, it should say so":             {"spec: {privateLink: {services: [{port: 4.5}]}}", "spec.privateLink.services[0].port", 1, "whole number"},
		"when a switch is neither, it should say so":             {"spec: {paused: maybe}", "spec.paused", 1, "true nor false"},
		"when JSON nests without end, it should stop":            {strings.Repeat("[", 100) + strings.Repeat("]", 100), "", 1, "deep"},
		"when aliases multiply, it should stop":                  {bomb + "labels: *a30", "", 0, "aliases"},
		"when aliases repeat a long text, it should stop":        {"spec: {network: {zones: [&a " + strings.Repeat("x", 20000) + strings.Repeat(", *a", 1000) + "]}}", "", 1, "aliases"},
		"when a mapping merges itself, it should stop":           {"labels: &a {<<: *a}", "labels", 1, "mapping"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := document.Read([]byte(tc.text)).Faults
			if len(got) != 1 || got[0].Field != tc.field || tc.line > 0 && got[0].Line != tc.line || !strings.Contains(got[0].Message, tc.says) {
				t.Errorf("got %#v; want %q on line %d saying %q", got, tc.field, tc.line, tc.says)
			}
		})
	}
}

func TestAllFaultsComeAtOnceInLineOrder(t *testing.T) {
	t.Parallel()
	got := document.Read([]byte(`name: Bad
spec:
  tags: {Name: x}
  aws:
    region: [us-east-1]
  colour: blue
  network:
    workerSubnets:
      - {name: a, zone: us-east-1a}
      - name: b
        zone: us-east-1a
        cidr: 10.9.0.0/24
`)).Check()
	want := spec.Faults{
		{Field: "name", Line: 1}, {Field: "spec.tags.Name", Line: 3}, {Field: "spec.aws.account", Line: 4}, {Field: "spec.aws.region", Line: 5},
		{Field: "spec.colour", Line: 6}, {Field: "spec.network.workerSubnets[1].cidr", Line: 12},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(spec.Fault{}, "Message")); diff != "" {
		t.Error(diff)
	}
}

func TestPatch(t *testing.T) {
	t.Parallel()
	const base = "tags: {a: '1', b: '2'}, network: {zones: [us-east-1a, us-east-1b]}"
	const zones = ", network: {zones: [us-east-1a, us-east-1b]}"
	for name, tc := range map[string]struct{ patch, want string }{
		"when it is empty, it should change nothing":          {`{}`, base},
		"when it sets and nulls keys, it should merge":        {`{"spec":{"tags":{"a":null,"c":1.10,"absent":null}}}`, "tags: {b: '2', c: '1.10'}" + zones},
		"when it gives a list, it should replace it":          {"spec: {tags: null, network: {zones: [us-east-1c]}}", "network: {zones: [us-east-1c]}"},
		"when it adds a section, it should drop its nulls":    {"spec: {dns: {baseDomain: a.b, localZone: null}}", base + ", dns: {baseDomain: a.b}"},
		"when a mapping is an alias, it should still merge":   {"labels: &l {c: '3'}\nspec: {tags: *l}", "tags: {a: '1', b: '2', c: '3'}" + zones},
		"when a null is an alias, it should still remove":     {"spec: {tags: {a: &gone null, b: *gone, c: '3'}}", "tags: {c: '3'}" + zones},
		"when a merge key sets a value, it should be the new": {"spec: {tags: {<<: {a: new, b: lost}, b: own}}", "tags: {a: new, b: own}" + zones},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := document.Patch(spectest.Valid(t, base), []byte(tc.patch))
			if diff := cmp.Diff(spectest.Valid(t, tc.want).Spec, got.Spec); diff != "" || len(got.Check()) > 0 {
				t.Errorf("faults %v\n%s", got.Check(), diff)
			}
		})
	}
}

func TestFaultyPatchesAreRefused(t *testing.T) {
	t.Parallel()
	for _, patch := range []string{"", "[]", "null", "~", "spec: {aws: null}", "spec: {tgas: {a: b}}", "spec: {tags: {a: b, a: c}}", "spec: &s {<<: *s}", "spec: &s {aws: *s, dns: *s}"} {
		if got := document.Patch(spectest.Valid(t, "tags: {a: '1'}"), []byte(patch)); len(got.Check()) == 0 {
			t.Errorf("%q was accepted as %+v", patch, got.Cluster)
		}
	}
}
