// Package test holds the checks on the repository as a whole.
package test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/berth-infra/berth/"

// seam is what any shared package may import.
const seam = `components/plan/.*|stacks/spec.*|stacks/cloud(/inspect|/confine)?`

// layers say what a package may import of ours. The first row that matches its path decides.
// OWN stands for the folder of the cloud that the package belongs to.
var layers = []struct{ pkg, may string }{
	{`components/plan/.*`, `components/plan/.*`},
	{`components/.*`, `components/.*`},
	{`stacks/internal/fieldpath`, ``},
	{`stacks/spec.*`, `components/plan/.*|stacks/spec.*|stacks/internal/fieldpath`},
	{`stacks/cloud/program`, seam + `|components/tagging`},
	{`stacks/cloud/cloudtest`, seam + `|stacks/(cloud/sandbox|document|internal/.*)|test/(seed|property)`},
	{`stacks/cloud/sandbox`, seam + `|stacks/cloud/plugin`},
	{`stacks/cloud(/.*)?`, seam + `|stacks/internal/fieldpath`},
	{`stacks/clouds`, seam + `|stacks/[^/]+`},
	{`stacks/clouds/sims`, `stacks/(clouds|cloud/sandbox|[^/]+/sim)`},
	{`stacks/(document|internal/spectest)`, seam + `|stacks/(clouds|document|internal/fieldpath)`},
	{`stacks/[^/]+/program`, seam + `|components/.*|stacks/(OWN|cloud/program)`},
	// A simulation that speaks its cloud's API runs berth's own client and provider against itself.
	{`stacks/[^/]+/sim`, seam + `|stacks/(OWN(/api|/client|/provider)?|cloud/(sandbox|plugin))`},
	{`stacks/[^/]+/(client|provider)`, seam + `|stacks/(OWN(/api)?|cloud/plugin|internal/fieldpath)`},
	{`stacks/.+`, seam + `|stacks/(OWN|internal/fieldpath)`},
	{`stacks`, seam + `|stacks/(clouds|[^/]+/program)`},
	{`automation/internal/(change|kube|explain|export)`, seam + `|stacks/document`},
	{`automation/internal/picture`, seam + `|stacks/document|automation/internal/(change|lifecycle|explain)`},
	{`automation/internal/lifecycle`, seam + `|stacks/document|automation/internal/change`},
	{`automation/internal/engine`, seam + `|stacks/document|automation/internal/(lifecycle|engine/backend|engine/state)`},
	{`automation/internal/run`, seam + `|stacks/document|automation/internal/(change|lifecycle|engine|engine/state|explain)`},
	{`automation/internal/kubesync`, seam + `|stacks/document|automation/internal/(lifecycle|engine|engine/state|kube|run)`},
	{`automation/internal/(authz|telemetry)`, seam + `|stacks/document|automation/internal/(lifecycle|store)`},
	{`automation/internal/intake`, seam + `|stacks/document|automation/internal/(lifecycle|store|authz)`},
	{`automation/internal/(rollout|plans|webhook)`, seam + `|stacks/document|automation/internal/(lifecycle|store|kube|intake|authz|change|explain)`},
	{`automation/(internal/worker|plaincli)`, seam + `|stacks/document|automation/(internal/.*)`},
	{`automation/datadir`, `automation/internal/engine.*`},
	{`automation/internal/.*`, seam + `|stacks/document|automation/internal/lifecycle`},
	{`automation`, seam + `|stacks/clouds|stacks/document|automation/(internal/.*|datadir|plaincli)`},
	{`server/(api|client)`, `stacks/spec.*|server/api`},
	{`server.*`, seam + `|stacks/document|automation|server/.*`},
	{`cmd/.*`, `(components|stacks|automation|server|cmd).*`},
	{`test.*`, `.*`},
}

// fences say who alone may depend on others' packages, even through a third.
var fences = []struct{ dependency, who string }{
	{`github.com/pulumi/pulumi-(aws|azure-native-sdk|kubernetes)/.*`, `components/(network|dns|privatelink|trust)/.*|stacks(/\w+/program)?|cmd/(berth.*|internal/wiring)|test/.*`},
	{`github.com/pulumi/pulumi/sdk/v3/go/auto`, `automation(/datadir|/plaincli|/internal/(engine|run|kubesync|worker))?|server|cmd/.*|test/.*`},
	{`github.com/pulumi/pulumi/sdk/.*`, `components/(network|dns|privatelink|trust|tagging|internal).*|stacks(/\w+/program|/cloud/cloudtest|/cloud/sandbox|/cloud/plugin|/[^/]+/(sim|provider)|/clouds/sims)?|automation(/datadir|/plaincli|/internal/(engine.*|run|kubesync|worker))?|server|cmd/.*|test/.*`},
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString(text)
}

// listed maps each of our packages to one of the lists that go list knows of it.
func listed(t *testing.T, field string) map[string][]string {
	dependOnSources(t)
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list printed %q: %v", out, err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		lists[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return lists
}

func TestImportsPointDown(t *testing.T) {
	for pkg, imports := range listed(t, "Imports") {
		may := ""
		for _, layer := range layers {
			if may == "" && matches(layer.pkg, pkg) {
				may = strings.ReplaceAll(layer.may, "OWN", strings.Split(pkg+"/", "/")[1])
			}
		}
		for _, path := range imports {
			if ours, ok := strings.CutPrefix(path, module); ok && !matches(may, ours) {
				t.Errorf("%s imports %s", pkg, ours)
			}
		}
	}
}

func TestHeavyDependenciesStayBehindTheirFences(t *testing.T) {
	packages := listed(t, "Deps")
	for _, fence := range fences {
		dependency := regexp.MustCompile("(?m)^" + fence.dependency + "$")
		for pkg, deps := range packages {
			if found := dependency.FindString(strings.Join(deps, "\n")); found != "" && !matches(fence.who, pkg) {
				t.Errorf("%s depends on %s", pkg, found)
			}
		}
	}
}
