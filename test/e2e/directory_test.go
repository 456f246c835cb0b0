package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

// tree writes files beneath a new directory.
func tree(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		h.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
		h.OK(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return root
}

func TestADirectoryIsAppliedWholeOrNotAtAll(t *testing.T) {
	b, _ := start(t)
	paused := func(name, more string) string { return "labels: {team: a}\n" + tiny(name, "paused: true"+more) + "\n" }
	root := tree(t, map[string]string{
		"a.yaml": paused("a", ""), "deep/er/bc.YML": "---\n" + paused("b", "") + "---\n# nothing\n---\n" + paused("c", ""),
		"retired.yaml": "# nothing\n", "README.md": "not: [a cluster", ".github/job.yaml": "on: push",
		"faulty.yaml": paused("e", "") + "---\n" + paused("f", ", tgas: {}"), "torn.json": `{"name": "g", `,
	})
	h.OK(t, os.Symlink(tree(t, map[string]string{"d.yaml": paused("d", "")}), filepath.Join(root, "linked")))
	h.OK(t, os.Symlink(root, filepath.Join(root, "deep", "loop")))

	for _, command := range []string{"validate", "apply", "plan"} {
		h.Contains(t, run(b, 1, "", command+" -f "+root), root+"/faulty.yaml:7: spec.tgas", root+"/torn.json:1:")
		h.Equal(t, "operations after "+command, len(h.Must(b.Operations(t.Context(), "", 0))(t)), 0)
	}
	previewed := run(b, 1, "", "preview -f "+root)
	h.Contains(t, previewed, "5 would change")
	h.Equal(t, "whether a fault comes first", strings.HasPrefix(previewed, root+"/faulty.yaml:7:"), true)
	h.Equal(t, "clusters", len(h.Must(b.List(t.Context()))(t)), 0)
	h.OK(t, os.Remove(filepath.Join(root, "faulty.yaml")))
	h.OK(t, os.Remove(filepath.Join(root, "torn.json")))
	h.Contains(t, run(b, 0, "", "apply -f "+root), "4 succeeded, 0 failed")
	h.Contains(t, run(b, 0, "", "plan --detailed-exitcode --prune -l team=a -f "+root), "no changes, 4 unchanged")

	h.OK(t, os.WriteFile(filepath.Join(root, "a.yaml"), []byte(strings.Replace(paused("a", ""), "tags: {", "tags: {note: '@team_a_', ", 1)), 0o600))
	h.OK(t, os.Remove(filepath.Join(root, "linked")))
	h.Contains(t, run(b, 2, "", "plan --detailed-exitcode -o markdown --prune -l team=a -f "+root),
		"1 to update, 1 to delete, 2 unchanged", "**delete d**", "```diff\n+ spec.tags.note: \"@team_a_\"\n")
}

func TestTheFleetsTrustHasWhatAnUnfinishedChangeOrAnotherHandHasGranted(t *testing.T) {
	b, sandboxed := start(t, "--retry-base", "1h", "--retry-max", "1h")
	const policy = "arn:aws:iam::aws:policy/AmazonS3FullAccess"
	powerful := "{name: web, serviceAccounts: [web/web], policyArns: ['" + policy + "']}"
	b.Apply(withRoles("has", powerful))
	b.Apply(withRoles("lacks", webRole))
	b.Apply(strings.Replace(withRoles("by-hand", webRole), "team: a", "team: b", 1))
	sandboxed.Add(h.Resource{Type: aws.TypeRoleAttachment, Properties: h.Properties{"role": "by-hand-web", "policyArn": policy}})
	b.Drift("by-hand")
	sandboxed.DenyWrites(h.Create, aws.TypeNAT)
	b.Fails(b.Submit(withRoles("unfinished", powerful)), "UnauthorizedOperation")

	reaching := func(b *h.Berth, flags string) (clusters []string) {
		for _, entry := range decode[api.List[api.ClusterTrust]](t, run(b, 0, "", "trust --all -o json --policy "+flags)).Items {
			clusters = append(clusters, entry.Cluster)
		}
		return clusters
	}
	h.Equal(t, "who reaches the policy", reaching(b, policy), []string{"by-hand", "has", "unfinished"})
	h.Equal(t, "who reaches it, by its name", reaching(b, "AmazonS3FullAccess -l team=b"), []string{"by-hand"})
	h.Equal(t, "who reaches a part of its name", reaching(b, "S3FullAccess"), []string(nil))
	h.Equal(t, "what a team sees", reaching(b, policy+" --token "+as(b, "team", "-l team=a").Token), []string{"has", "unfinished"})

	// A change attaches the policy and then fails, and its rollback cannot detach the policy.
	sandboxed.DenyWrites(h.Delete, aws.TypeRoleAttachment)
	b.Fails(b.Submit(strings.Replace(withRoles("lacks", powerful), "us-east-1a]", "us-east-1a, us-east-1b], egress: PerZone", 1)), "UnauthorizedOperation")
	h.Contains(t, run(b, 1, "", "rollback lacks --to 1 --allow-destructive"), "trust-attach")
	h.Equal(t, "who reaches it now", reaching(b, policy), []string{"by-hand", "has", "lacks", "unfinished"})
	h.Contains(t, run(b, 0, "", "trust lacks"), "has not finished", policy)
	h.Contains(t, run(b, 0, "", "preview lacks"), "role lacks-web loses the policy "+policy)
	sandboxed.Heal()
	run(b, 0, "", "repair lacks")
	h.Equal(t, "who reaches it in the end", reaching(b, policy), []string{"by-hand", "has", "unfinished"})

	sandboxed.Set(sandboxed.List().With("name", "has-web").One(t), "assumeRolePolicy",
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"sts:AssumeRole"}]}`)
	b.Drift("has")
	h.Contains(t, run(b, 0, "", "trust --all"), "UNKNOWN; the spec has web/web", "CHANGED IN THE CLOUD: assumeRolePolicy")
}
