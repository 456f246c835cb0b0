package document_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/internal/spectest"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
)

func TestPastedTextReadsAsTheCleanOne(t *testing.T) {
	const clean = "name: a\nspec:\n  aws: {region: us-east-1, account: '123456789012'}\n  endpointAccess: Private\n  tags:\n    note: a\u00a0b\n"
	for name, text := range map[string]string{
		"in a fence":           "```yaml\n" + clean + "```\n",
		"with no-break spaces": strings.NewReplacer("  ", "\u00a0\u00a0", "name: ", "name:\u00a0").Replace(clean),
		"in another case":      strings.Replace(clean, "Private", "private", 1),
	} {
		doc := document.Read([]byte(text))
		if diff := cmp.Diff(document.Read([]byte(clean)).Cluster, doc.Cluster); diff != "" || len(doc.Check()) > 0 || doc.Spec.Tags["note"] != "a\u00a0b" {
			t.Errorf("%s: %v\n%s", name, doc.Check(), diff)
		}
	}
}

func TestAPastedPolicyReadsAsTheCleanOne(t *testing.T) {
	const clean = `{"Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}`
	read := func(policy string) document.Document {
		return spectest.Read("identity: {roles: [{name: r, serviceAccounts: [a/b], policy: " + strconv.Quote(policy) + "}]}")
	}
	for name, text := range map[string]string{
		"in a fence":           "```json\n" + clean + "\n```\n",
		"with no-break spaces": strings.Replace(clean, "[", "[\n\u00a0\u00a0", 1),
	} {
		doc := read(text)
		if diff := cmp.Diff(read(clean).Cluster, doc.Cluster); diff != "" || len(doc.Check()) > 0 {
			t.Errorf("%s: %v\n%s", name, doc.Check(), diff)
		}
	}
}

// A token's limits and the OIDC file grant access, and Decode reads both.
func TestOnlySpecsAreRepaired(t *testing.T) {
	for name, tc := range map[string]struct {
		paste func(string) string
		fault string
	}{
		"in a fence":           {func(text string) string { return "```yaml\n" + text + "```\n" }, "neither JSON nor YAML"},
		"with no-break spaces": {strings.NewReplacer("  ", "\u00a0\u00a0").Replace, "unknown field"},
	} {
		const tags = "tags:\n  team: a\n"
		for reader, doc := range map[string]document.Document{
			"ReadSpec": document.ReadSpec([]byte(tc.paste(tags))),
			"Patch":    document.Patch(spec.Cluster{}, []byte(tc.paste("spec:\n  tags:\n    team: a\n"))),
		} {
			if len(doc.Faults) > 0 || doc.Spec.Tags["team"] != "a" {
				t.Errorf("%s: %s gave the tags %v and the faults %v", name, reader, doc.Spec.Tags, doc.Faults)
			}
		}

		const grant = "role: operator\nlabels:\n  team: a\n"
		var clean, pasted access.TokenRequest
		if faults := document.Decode([]byte(grant), &clean); len(faults) > 0 || clean.Labels["team"] != "a" {
			t.Fatalf("the clean request gave the labels %v and the faults %v", clean.Labels, faults)
		}
		faults := document.Decode([]byte(tc.paste(grant)), &pasted)
		if !strings.Contains(faults.Error(), tc.fault) || len(pasted.Labels) > 0 {
			t.Errorf("%s: Decode gave the labels %v and the faults %q, want no label and %q", name, pasted.Labels, faults, tc.fault)
		}
	}
}
