package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/test/property"
)

func TestEveryClusterOfAFileIsReadWithTheFilesLines(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		var file string
		var want []string
		onlyJSON := rapid.Bool().Draw(t, "JSON")
		for i := range rapid.IntRange(0, 5).Draw(t, "clusters") {
			forms := []string{"{\"name\": \"c%d\",\n \"typo\": 1}\n"}
			if !onlyJSON {
				forms = append(forms, "name: c%d\ntypo: |\n  ---\n", "  name: c%d\n  typo: '--- x'\n...\n")
				between := []string{"---\n", "--- # next\n", "---\n# name: gone\n\n---\n", "\n---  \n"}
				if i == 0 {
					between = append(between, "", "# header\n")
				}
				file += rapid.SampledFrom(between).Draw(t, "between")
			}
			want = append(want, fmt.Sprintf("c%d typo:%d", i, strings.Count(file, "\n")+2))
			file += fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), i)
		}
		file = rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + strings.ReplaceAll(file, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		var got []string
		for _, source := range document.ReadFile("f", []byte(file)) {
			for _, fault := range source.Faults {
				got = append(got, fmt.Sprintf("%s %s:%d", source.Name, fault.Field, fault.Line))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%q:\n%s", file, diff)
		}
	})
}

func TestWhatIsNoClusterIsNeverPassedOver(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"- a", "-", ".", "...x", "----", "---x", "--- {}", "[]", "null", "\tname: x", "%x: 1\nname: y"} {
		if sources := document.ReadFile("f", []byte(text)); len(sources) != 1 || len(sources[0].Check()) == 0 {
			t.Errorf("%q gives %+v; want a fault", text, sources)
		}
	}
}

func TestMergingChangesOnlyTheEntriesThatItNames(t *testing.T) {
	t.Parallel()
	names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "007"}), 0, 4, rapid.ID)
	property.Check(t, func(t *rapid.T) {
		var base spec.Cluster
		for _, name := range names.Draw(t, "roles") {
			base.Spec.Identity.Roles = append(base.Spec.Identity.Roles, spec.Role{Name: name, Services: []string{"old"}, PolicyARNs: []string{"old"}})
		}
		want := slices.Clone(base.Spec.Identity.Roles)
		var entries []string
		for _, name := range names.Filter(func(list []string) bool { return len(list) > 0 }).Draw(t, "patched") {
			i := slices.IndexFunc(want, func(role spec.Role) bool { return role.Name == name })
			entry := "{name: " + name + ", services: [new]}"
			switch {
			case rapid.Bool().Draw(t, "deleted"):
				entry = "{name: " + name + ", $patch: delete}"
				want = slices.DeleteFunc(want, func(role spec.Role) bool { return role.Name == name })
			case i < 0:
				want = append(want, spec.Role{Name: name, Services: []string{"new"}})
			default:
				want[i].Services = []string{"new"}
			}
			entries = append(entries, entry)
		}
		// A rollout stores its patch in another form, which must mean the same.
		typed := []byte("spec: {identity: {roles: [" + strings.Join(entries, ", ") + "]}}")
		stored, faults := document.ReadPatch(typed)
		for _, patch := range [][]byte{typed, cloud.Encode(stored)} {
			doc := document.Merge(base, patch)
			if got := doc.Spec.Identity.Roles; len(faults)+len(doc.Faults) > 0 || len(got)+len(want) > 0 && !cmp.Equal(got, want) {
				t.Fatalf("%s: faults %v %v\n%s", patch, faults, doc.Faults, cmp.Diff(want, got))
			}
		}
	})
}

func TestAnEntryThatCannotBeMergedIsAFault(t *testing.T) {
	t.Parallel()
	base := spec.Cluster{Spec: spec.Spec{Identity: spec.Identity{Roles: []spec.Role{{Name: "a"}}}}}
	for entries, want := range map[string]string{
		"{services: [x]}": "has no name", "{name: b}, {name: b}": "a second entry", "{name: a, $patch: replace}": "write delete", "a": "has no name",
	} {
		if faults := document.Merge(base, []byte("spec: {identity: {roles: ["+entries+"]}}")).Faults; !strings.Contains(faults.Error(), want) {
			t.Errorf("%s: %v; want %q", entries, faults, want)
		}
	}
}
