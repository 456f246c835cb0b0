package run_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	h "github.com/berth-infra/berth/test/harness"
)

var recording = flag.Bool("record", false, "record the programs in testdata anew, with the real Pulumi engine")

func TestMain(m *testing.M) {
	flag.Parse()
	if *recording {
		h.Main(m, nil)
	}
	os.Exit(m.Run())
}

// TestRecord applies each program's spec with the real engine and the real program, and writes down what was registered.
func TestRecord(t *testing.T) {
	if !*recording {
		t.Skip("give -record to record the programs anew")
	}
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			f := newFixture(t, h.NewLeanSandbox(t, dir).(*h.Sandbox))
			env := h.Must(sandbox.Install(filepath.Join(dir, "sandbox"), sims.All(), sandbox.InstallOptions{Executable: h.Binary}))(t)
			pulumi := &engine.Engine{Executable: h.Binary, CLI: h.Pulumi, Env: append(env, f.cloud.Env()...), RunTimeout: time.Hour, Clock: f.clock}
			h.OK(t, datadir.Dir{Path: dir, Mode: datadir.Sandbox, SecretsProvider: h.LeanSecretsProvider, Redactor: strings.NewReplacer()}.Prepare(pulumi))
			f.open = func(recorder engine.Recorder) run.Stack {
				session := h.Must(pulumi.Open(clusterName, recorder))(t)
				session.Extend(time.Now().Add(time.Hour))
				t.Cleanup(func() { h.OK(t, session.Close()) })
				return copyingSession{Session: session, to: f.stack}
			}
			if p.borrows != nil {
				p.borrows(f)
			}
			id := f.put(p.spec)
			f.work()
			// A check that follows the up may fail, as for a borrowed zone that is not yet associated.
			if f.cluster().Applied == nil {
				t.Fatalf("the up did not run to its end: %+v", f.operations[id].Error)
			}
			h.OK(t, os.WriteFile(p.path(), encode(t, f.stack.deployment().Resources), 0o644))
		})
	}
}

// copyingSession copies the state as each run leaves it, before berth edits it.
type copyingSession struct {
	*engine.Session
	to *fakeStack
}

func (s copyingSession) Run(ctx context.Context, request engine.Request) engine.Result {
	result := s.Session.Run(ctx, request)
	s.to.exported = h.Must(h.Must(s.Load())(s.to.t).Export())(s.to.t)
	return result
}

// declaration is one resource as a program registers it, and one line of a recording. Where a value came from
// the cloud, it holds a reference such as ${network-vpc id} to the resource and the output.
type declaration struct {
	Type   tokens.Type `json:"type"`
	Name   string      `json:"name"`
	Custom bool        `json:"custom,omitempty"`
	// Parent is a component's TYPE::NAME. Provider is the name of a provider, and DependsOn those of cloud resources.
	Parent        string         `json:"parent,omitempty"`
	Provider      string         `json:"provider,omitempty"`
	DependsOn     []string       `json:"dependsOn,omitempty"`
	IgnoreChanges []string       `json:"ignoreChanges,omitempty"`
	Inputs        map[string]any `json:"inputs,omitempty"`
	// Outputs are recorded only for the stack itself, which is the first declaration.
	Outputs map[string]any `json:"outputs,omitempty"`
}

func (p program) path() string { return filepath.Join("testdata", p.name+".jsonl") }

func (p program) load(t *testing.T) (list []declaration) {
	for line := range bytes.Lines(h.Must(os.ReadFile(p.path()))(t)) {
		var d declaration
		h.OK(t, json.Unmarshal(line, &d))
		list = append(list, d)
	}
	return list
}

// resource returns the entry that a declaration gets in the state, given the resources that were registered before it.
func (d declaration) resource(t *testing.T, earlier []apitype.ResourceV3) apitype.ResourceV3 {
	r := apitype.ResourceV3{Type: d.Type, Custom: d.Custom, IgnoreChanges: d.IgnoreChanges, Inputs: expand(t, d.Inputs, earlier)}
	var parentType tokens.Type
	for _, other := range earlier {
		switch name := other.URN.Name(); {
		case typeAndName(other.URN) == d.Parent:
			r.Parent = other.URN
			if other.Type != resource.RootStackType {
				parentType = other.URN.QualifiedType()
			}
		case isProvider(other) && name == d.Provider:
			r.Provider = fmt.Sprintf("%s::%s", other.URN, other.ID)
		case isCloud(other) && slices.Contains(d.DependsOn, name):
			r.Dependencies = append(r.Dependencies, other.URN)
		}
	}
	r.URN = resource.NewURN(clusterName, engine.Project, parentType, d.Type, d.Name)
	if isProvider(r) {
		r.ID = "provider"
	}
	return r
}

func typeAndName(urn resource.URN) string { return fmt.Sprintf("%s::%s", urn.Type(), urn.Name()) }

var reference = regexp.MustCompile(`\$\{(\S+) (\S+?)\}`)

// expand returns a copy of some values with their references filled in.
func expand(t *testing.T, values map[string]any, resources []apitype.ResourceV3) (expanded map[string]any) {
	text := reference.ReplaceAllStringFunc(sandbox.Encode(values), func(match string) string {
		parts := reference.FindStringSubmatch(match)
		r := resources[slices.IndexFunc(resources, func(r apitype.ResourceV3) bool { return isCloud(r) && r.URN.Name() == parts[1] })]
		return cmp.Or(outputsOf(r)[parts[2]], unknown)
	})
	h.OK(t, json.Unmarshal([]byte(text), &expanded))
	return expanded
}

// outputsOf returns a resource's ID and the texts among its outputs, by dotted path.
func outputsOf(r apitype.ResourceV3) map[string]string {
	texts := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case string:
			texts[path[1:]] = value
		case []any:
			for i, element := range value {
				walk(fmt.Sprint(path, ".", i), element)
			}
		case map[string]any:
			for key, element := range value {
				if !strings.HasPrefix(key, "__") { // The providers keep their own notes there.
					walk(path+"."+key, element)
				}
			}
		}
	}
	walk("", r.Outputs)
	texts["id"] = string(r.ID)
	return texts
}

// generated matches the random parts of what the sandbox makes. The GUIDs that the tests choose begin with zeros.
var generated = regexp.MustCompile(`[0-9a-f]{17}|[0-9A-F]{18}|\b[0-9a-f]*[1-9a-f][0-9a-f]*(-[0-9a-f]{4}){3}-[0-9a-f]{12}|^\d+(\.\d+){3}$`)

// encode turns a state into a recording.
func encode(t *testing.T, resources []apitype.ResourceV3) []byte {
	var lines string
	references := map[string]string{}
	for _, r := range inOrder(resources) {
		d := declaration{Type: r.Type, Name: r.URN.Name(), Custom: r.Custom, IgnoreChanges: r.IgnoreChanges, Inputs: r.Inputs}
		if r.Parent == "" {
			d.Outputs = r.Outputs
		} else {
			d.Parent = typeAndName(r.Parent)
		}
		if r.Provider != "" {
			d.Provider = providerURN(r).Name()
		}
		for _, urn := range r.Dependencies {
			d.DependsOn = append(d.DependsOn, urn.Name())
		}
		slices.Sort(d.DependsOn)
		lines += string(h.Must(json.Marshal(d))(t)) + "\n"
		if !isCloud(r) {
			continue
		}
		outputs := outputsOf(r)
		for _, path := range slices.Sorted(maps.Keys(outputs)) {
			value := outputs[path]
			if generated.MatchString(value) && references[value] == "" && !strings.Contains(sandbox.Encode(r.Inputs), value) {
				references[value] = fmt.Sprintf("${%s %s}", d.Name, path)
			}
		}
	}
	// An ARN holds an ID, so the longer value goes first.
	for _, value := range slices.SortedFunc(maps.Keys(references), func(a, b string) int { return len(b) - len(a) }) {
		lines = strings.ReplaceAll(lines, value, references[value])
	}
	return []byte(lines)
}

// inOrder sorts resources by their depth in the graph, and then by URN. Pulumi's own order varies from run to run.
func inOrder(resources []apitype.ResourceV3) []apitype.ResourceV3 {
	depth := map[resource.URN]int{}
	for _, r := range resources {
		for _, urn := range append([]resource.URN{r.Parent, providerURN(r)}, r.Dependencies...) {
			depth[r.URN] = max(depth[r.URN], depth[urn]+1)
		}
	}
	return slices.SortedFunc(slices.Values(resources), func(a, b apitype.ResourceV3) int {
		return cmp.Or(depth[a.URN]-depth[b.URN], cmp.Compare(a.URN, b.URN))
	})
}
