package document_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/document"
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
