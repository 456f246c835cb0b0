//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"golang.org/x/sync/errgroup"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

// private is the private AWS example under another name.
func private(t *testing.T, name string) string {
	return strings.ReplaceAll(h.Example(t, "aws-private"), "prod-1", name)
}

// plain is the automation API as Pulumi's samples use it, with berth's program, the sandbox's providers and a passphrase.
type plain struct {
	t       *testing.T
	cloud   h.Cloud
	options []auto.LocalWorkspaceOption
}

func newPlain(t *testing.T) *plain {
	dir := t.TempDir()
	env := map[string]string{"PULUMI_BACKEND_URL": "file://" + dir, "PULUMI_CONFIG_PASSPHRASE": "passphrase", "PULUMI_SKIP_UPDATE_CHECK": "true"}
	for _, variable := range h.Must(sandbox.Install(filepath.Join(dir, "sandbox"), sims.All(), sandbox.InstallOptions{Executable: h.Binary}))(t) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	cli := h.Must(auto.NewPulumiCommand(&auto.PulumiCommandOptions{Root: filepath.Dir(filepath.Dir(h.Pulumi))}))(t)
	return &plain{t, h.NewSandbox(t, dir), []auto.LocalWorkspaceOption{auto.EnvVars(env), auto.Pulumi(cli)}}
}

func (p *plain) up(name string, tags map[string]string) error {
	r, err := cloud.Forecast(cloud.Input{Name: name, UID: "uid-" + name, Generation: 1, Spec: document.Read([]byte(private(p.t, name))).Spec, FleetTags: tags})
	if err != nil {
		return err
	}
	stack, err := auto.UpsertStackInlineSource(context.Background(), name, "berth", stacks.Program(r), append([]auto.LocalWorkspaceOption{auto.WorkDir(p.t.TempDir())}, p.options...)...)
	if err == nil {
		_, err = stack.Up(context.Background())
	}
	return err
}

func rollOut(b *h.Berth, body string) {
	rollout := h.Must(b.SetPlatformTags(b.T.Context(), []byte(body), client.TagOptions{}))(b.T)
	h.Eventually(b.T, "the rollout succeeds", func() bool { return h.Must(b.Rollout(b.T.Context(), rollout.ID))(b.T).State == status.Succeeded })
}

// same demands that both sides did the same work.
func same(t *testing.T, ours, theirs h.Cloud) {
	h.Equal(t, "the resources", ours.List().Counts(), theirs.List().Counts())
	h.Equal(t, "the retagged resources", ours.List().With("tags.round", "x").Counts(), theirs.List().With("tags.round", "x").Counts())
}

func serve(t *testing.T, flags ...string) *h.Berth {
	return h.Start(t, h.NewSandbox, append([]string{"--lease", "15s", "--retry-base", "5s", "--retry-max", "5m", "--rate-limit", "100000"}, flags...)...)
}

func TestBenchCPU(t *testing.T) {
	create := &measure.Figure{What: "CPU to create", Unit: "s", Target: "0.5"}
	retag := &measure.Figure{What: "CPU to retag", Unit: "s", Target: "0.4"}
	b, p := serve(t), newPlain(t)
	// Each backend's first stack sets it up.
	b.Apply(private(t, "first"))
	h.OK(t, p.up("first", nil))
	measure.Alternate(func(round int) {
		name := fmt.Sprint("c", round)
		measure.CPU(t, os.Getpid(), &create.Ours, func() { b.Apply(private(t, name)) })
		measure.CPU(t, os.Getpid(), &retag.Ours, func() { b.Change(name, "{tags: {round: x}}") })
	}, func(round int) {
		name := fmt.Sprint("c", round)
		// The idle server is a child of this process, and must not count against the baseline.
		b.Kill()
		defer b.Restart()
		measure.CPU(t, os.Getpid(), &create.Theirs, func() { h.OK(t, p.up(name, nil)) })
		measure.CPU(t, os.Getpid(), &retag.Theirs, func() { h.OK(t, p.up(name, map[string]string{"round": "x"})) })
	})
	same(t, b.Cloud, p.cloud)
	measure.Report(t, create, retag)
}

func TestBenchFleet(t *testing.T) {
	const clusters, workers = 50, 4
	create := &measure.Figure{What: "50 clusters created at once", Unit: "clusters a minute", Target: "2"}
	rollout := &measure.Figure{What: "a rollout over them", Unit: "clusters a minute", Target: "2"}
	var ours, theirs h.Cloud
	measure.Alternate(func(int) {
		b := serve(t, "--workers", fmt.Sprint(workers))
		measure.Wall(&create.Ours, func() {
			var ids []string
			for i := range clusters {
				ids = append(ids, b.Submit(private(t, fmt.Sprint("c", i))))
			}
			for _, id := range ids {
				b.Succeeds(id)
			}
		})
		measure.Wall(&rollout.Ours, func() { rollOut(b, "tags: {round: x}") })
		b.Kill()
		ours = b.Cloud
	}, func(int) {
		p := newPlain(t)
		all := func(tags map[string]string) {
			var group errgroup.Group
			group.SetLimit(workers)
			for i := range clusters {
				group.Go(func() error { return p.up(fmt.Sprint("c", i), tags) })
			}
			h.OK(t, group.Wait())
		}
		measure.Wall(&create.Theirs, func() { all(nil) })
		measure.Wall(&rollout.Theirs, func() { all(map[string]string{"round": "x"}) })
		theirs = p.cloud
	})
	same(t, ours, theirs)
	for _, samples := range [][]float64{create.Ours, create.Theirs, rollout.Ours, rollout.Theirs} {
		for i, seconds := range samples {
			samples[i] = clusters * 60 / seconds
		}
	}
	measure.Report(t, create, rollout)
}
