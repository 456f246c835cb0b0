package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// shell is a directory in which scripts run as they would for a person who has evaluated berth env.
type shell struct {
	*h.Berth
	dir string
}

func newShell(b *h.Berth, files map[string]string) shell {
	s := shell{b, b.T.TempDir()}
	for name, text := range files {
		h.OK(b.T, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	}
	return s
}

func (s shell) try(script string) (stdout, all string, err error) {
	cmd := exec.CommandContext(s.T.Context(), "sh", "-ec", `eval "$("$0" env --sandbox)"; `+script, h.Binary)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.Command().Env, &stderr
	out, err := cmd.Output()
	return string(out), string(out) + stderr.String(), err
}

func (s shell) run(script string) string {
	s.T.Helper()
	out, all, err := s.try(script)
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", script, err, all)
	}
	return out
}

func (s shell) fails(script string) string {
	s.T.Helper()
	_, all, err := s.try(script)
	if err == nil {
		s.T.Fatalf("%s succeeded:\n%s", script, all)
	}
	return all
}

func source(t *testing.T, path string) string {
	return string(h.Must(os.ReadFile(filepath.Join(h.Root(), path)))(t))
}

func TestPlainCLIRunsAStackOfOnesOwn(t *testing.T) {
	t.Parallel()
	b := h.New(t, h.NewSandbox)
	s := newShell(b, map[string]string{
		"Pulumi.yaml": source(t, "Pulumi.yaml"), "Pulumi.example.yaml": source(t, "examples/stack/Pulumi.example.yaml"), "bad.yaml": small("a", "tgas: {}"),
	})
	h.OK(t, h.Build(filepath.Join(s.dir, "bin", "berth-stack"), "./cmd/berth-stack"))
	h.Contains(t, s.run("pulumi stack init example; pulumi preview"), "aws:ec2:Vpc network-vpc create")
	h.Equal(t, "resources after a preview", len(b.Cloud.List()), 0)
	s.run("pulumi up --yes --skip-preview; pulumi preview --expect-no-changes")
	subnets := b.Cloud.List().Of(aws.TypeSubnet)

	// A zone that comes first in the list would move every address, were they not pinned.
	s.run("pulumi config set --path 'berth:spec.network.zones[0]' us-east-1c; pulumi config set --path 'berth:spec.network.zones[2]' us-east-1a; pulumi up --yes --skip-preview")
	h.Contains(t, strings.Join(b.Cloud.List().IDs(), " "), subnets.IDs()...)
	h.Equal(t, "deleted subnets", b.Sandbox().Writes(sandbox.OpDelete, aws.TypeSubnet), nil)

	h.Contains(t, s.fails("pulumi config set --path berth:spec.infraId other; pulumi up --yes --skip-preview"), "spec.infraId: is immutable")
	h.Contains(t, s.fails("pulumi config set --path berth:spec.tags.unit 42; pulumi preview"), "spec.tags.unit: reached berth as the number 42")
	h.Contains(t, s.fails("pulumi config set berth:spec <bad.yaml; pulumi preview"), `did you mean "tags"`)
	s.run("pulumi destroy --yes --skip-preview")
	h.Equal(t, "resources after a destroy", len(b.Cloud.List()), 0)

	b.Restart()
	b.Apply(tiny("a", ""))
	h.Contains(t, s.fails("echo '"+strings.ReplaceAll(tiny("a", ""), "'", `"`)+"' | pulumi config set -s a berth:spec; pulumi preview -s a"), "berth's server manages the stack a")
}

func TestPlainCLISeesAManagedStackAsTheServerDoes(t *testing.T) {
	b, cloud := startWithPassphrase(t)
	b.Apply(h.Example(t, "aws-hub"))
	b.Do(b.Accept(t.Context(), "spoke"))
	b.Change("spoke", "{network: {zones: [us-west-2c, us-west-2a, us-west-2b]}}")
	rollout := h.Must(b.SetPlatformTags(t.Context(), []byte("tags: {platform: one}"), client.TagOptions{}))(t)
	h.Eventually(t, "the rollout succeeds", func() bool { return h.Must(b.Rollout(t.Context(), rollout.ID))(t).State == status.Succeeded })

	s := newShell(b, nil)
	h.Contains(t, s.run(`"$0" pulumi spoke -- preview --expect-no-changes`), "unchanged")
	h.Equal(t, "the stack's outputs", decode[any](t, s.run(`"$0" pulumi spoke -- stack output --json`)), decode[any](t, run(b, 0, "", "outputs spoke")))
	h.Contains(t, s.run(`"$0" pulumi spoke -- stack export --file state.json; cat state.json`), b.Output("spoke").Network.ID)

	h.Contains(t, s.run(`"$0" pulumi spoke -- --color never stack tag ls`), "NAME")
	h.Equal(t, "the config", document.Read([]byte(s.run(`"$0" pulumi spoke -- config get berth:spec`))).Spec, b.Cluster("spoke").Spec)

	writes := len(cloud.Writes("", ""))
	for _, args := range []string{"up --yes", "destroy --yes", "stack rm --yes", "stack --show-ids rm", "--non-interactive up --yes", "cancel --yes", "state delete x"} {
		h.Contains(t, run(b, 1, "", "pulumi spoke -- "+args), "--unsafe")
	}
	for _, args := range []string{"up --stack=other", "destroy -ys other", "stack rm other --yes"} {
		h.Contains(t, run(b, 1, "", "pulumi spoke --unsafe -- "+args), "would leave the stack")
	}
	h.Equal(t, "writes without --unsafe", len(cloud.Writes("", "")), writes)

	// The server's repair must wait until the person's run has ended.
	vpc := cloud.List().Of(aws.TypeVPC).One(t)
	cloud.Set(vpc, "tags.platform", "other")
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: aws.TypeVPC, Delay: 5e9, Times: 1})
	person := b.Command("pulumi", "spoke", "--unsafe", "--", "up", "--yes", "--skip-preview", "--refresh")
	h.OK(t, person.Start())
	h.Eventually(t, "the stack is locked", func() bool { return len(b.Locks()) > 0 })
	h.Equal(t, "what the server had left to repair", b.Mend("spoke").Steps, nil)
	h.OK(t, person.Wait())
	h.Equal(t, "the tag", cloud.List().Of(aws.TypeVPC).One(t).Properties.Tags()["platform"], "one")
}

// module makes a Go module of a program in testdata, with berth as a dependency.
func module(b *h.Berth, name string) shell {
	_, requirements, _ := strings.Cut(source(b.T, "go.mod"), "\n")
	return newShell(b, map[string]string{
		"Pulumi.yaml": "name: " + name + "\nruntime: {name: go, options: {binary: ./program}}\n",
		"main.go":     source(b.T, "test/e2e/testdata/"+name+"/main.go"), "go.sum": source(b.T, "go.sum"),
		"go.mod": "module example.com/" + name + "\n" + requirements +
			"\nrequire github.com/berth-infra/berth v0.0.0\nreplace github.com/berth-infra/berth => " + h.Root() + "\n",
	})
}

const buildProgram = "GOPROXY=off go build -ldflags '-s -w' -o program .; "

func TestAnotherProgramReadsOutputsWithoutThePassphrase(t *testing.T) {
	b, _ := startWithPassphrase(t)
	b.Apply(tiny("a", ""))
	out := module(b, "reader").run(buildProgram + "unset PULUMI_CONFIG_PASSPHRASE_FILE; export PULUMI_CONFIG_PASSPHRASE=another; " +
		"pulumi stack init dev >&2; pulumi up --yes --skip-preview >&2; pulumi stack output network --json")
	h.Equal(t, "the network", decode[spec.NetworkOutputs](t, out), b.Output("a").Network)
}

func TestComponentsWorkFromAnotherModule(t *testing.T) {
	t.Parallel()
	b := h.New(t, h.NewSandbox)
	s := module(b, "library")
	id := s.run(buildProgram + "pulumi stack init dev >&2; pulumi up --yes --skip-preview >&2; pulumi stack output endpoint")
	service := b.Cloud.List().Of(aws.TypeEndpointService).One(t)
	endpoint := b.Cloud.List().Of(aws.TypeEndpoint).With("serviceName", service.Properties.Texts("serviceName")[0]).One(t)
	h.Equal(t, "the endpoint", endpoint.ID, strings.TrimSpace(id))
	s.run("pulumi destroy --yes --skip-preview")
	h.Equal(t, "resources after a destroy", len(b.Cloud.List()), 0)
}
