package cloudtest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/test/seed"
)

const variantCount = 400

// junk are texts that a parser of IDs, names or ranges might trip over.
var junk = []string{"", " ", "/", ":", "::::::", "a/b/c", "A", ".", "*", "https://", "0.0.0.0/0", "::/0", "10.0.0.1/8", "é\x00"}

func readExamples(t *testing.T, subject Subject) []spec.Cluster {
	t.Helper()
	var examples []spec.Cluster
	for _, pattern := range subject.Examples {
		files, err := filepath.Glob(pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("%s matches no example: %v", pattern, err)
		}
		for _, file := range files {
			examples = append(examples, readExample(t, file, subject.Platform))
		}
	}
	if len(examples) == 0 {
		t.Fatal("the subject has no examples")
	}
	return examples
}

func readExample(t *testing.T, file, platform string) spec.Cluster {
	t.Helper()
	data, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		t.Fatal(err)
	}
	doc := document.Read(data)
	if faults := doc.Check(); len(faults) > 0 {
		t.Fatalf("%s is not valid:\n%v", file, faults)
	}
	if doc.Spec.Platform() != platform {
		t.Fatalf("%s is on %s, not on %s", file, doc.Spec.Platform(), platform)
	}
	return doc.Cluster
}

// variants makes clusters on a platform, each of which differs from an example in a few fields.
func variants(t *testing.T, platform string, examples []spec.Cluster) []spec.Cluster {
	t.Helper()
	m := mutator{Rand: rand.New(rand.NewPCG(seed.Of(t), 0))} //nolint:gosec // A run must be repeatable from its seed.
	for _, example := range examples {
		cloud.EachText(example.Spec, func(_, text string) { m.texts = append(m.texts, text) })
	}
	list := []spec.Cluster{{Name: "empty", Spec: spec.Spec{}.On(platform)}}
	for range variantCount {
		c := pick(m, examples)
		c.Spec = c.Spec.Clone()
		for range 1 + m.IntN(4) {
			donor := pick(m, examples).Spec.Clone()
			m.changeField(reflect.ValueOf(&c.Spec).Elem(), reflect.ValueOf(donor))
		}
		c.Spec = c.Spec.On(platform).Clone()
		list = append(list, c)
	}
	return list
}

// mutator changes specs by reflection, so that a new field is covered from the day that it is added.
type mutator struct {
	*rand.Rand
	// texts are all those of the examples.
	texts []string
}

func pick[T any](m mutator, list []T) T { return list[m.IntN(len(list))] }

// changeField changes one field of a struct. It prefers the fields that are in use.
func (m mutator) changeField(target, donor reflect.Value) {
	i := m.IntN(target.NumField())
	for tries := 0; tries < 3 && target.Field(i).IsZero() && donor.Field(i).IsZero(); tries++ {
		i = m.IntN(target.NumField())
	}
	m.change(target.Field(i), donor.Field(i))
}

// change either takes the donor's value, which often leaves a spec valid, or spoils some part of the target.
func (m mutator) change(target, donor reflect.Value) {
	if m.IntN(3) == 0 {
		target.Set(donor)
		return
	}
	switch target.Kind() {
	case reflect.Struct:
		m.changeField(target, donor)
	case reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		if donor.IsNil() {
			donor = reflect.New(donor.Type().Elem())
		}
		m.change(target.Elem(), donor.Elem())
	case reflect.Slice:
		m.changeElement(target, donor)
	case reflect.String:
		target.SetString(m.text())
	case reflect.Int:
		target.SetInt(pick(m, []int64{-1, 0, 443, 1 << 16}))
	case reflect.Bool:
		target.SetBool(!target.Bool())
	default:
		target.Set(donor)
	}
}

// changeElement changes one element of a list, which may be a new last one.
func (m mutator) changeElement(target, donor reflect.Value) {
	given := reflect.Zero(target.Type().Elem())
	if donor.Len() > 0 {
		given = donor.Index(m.IntN(donor.Len()))
	}
	i := m.IntN(target.Len() + 1)
	if i == target.Len() {
		target.Set(reflect.Append(target, reflect.Zero(given.Type())))
	}
	m.change(target.Index(i), given)
}

// text is junk, a text from any field of an example, or the beginning of such a text.
func (m mutator) text() string {
	text := pick(m, m.texts)
	switch m.IntN(3) {
	case 0:
		return pick(m, junk)
	case 1:
		return text[:m.IntN(len(text)+1)]
	}
	return text
}
