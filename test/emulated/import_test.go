//go:build emulated

package emulated

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

var (
	tagWrite = regexp.MustCompile(`^(ec2:CreateTags|iam:Tag(Role|InstanceProfile|OpenIDConnectProvider)|route53:ChangeTagsForResource)$`)
	leftLine = regexp.MustCompile(`(?m)^#   (\w+ \w+)`)
)

func TestWhatOpenTofuMadeIsAdoptedWithNoWriteButTags(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		shape   string
		adopted int
		// left has the first two words of each thing that the import leaves, and added the kinds that a third zone brings.
		left  []string
		added map[string]int
	}{
		{"module", 29, nil, map[string]int{aws.TypeSubnet: 2, aws.TypeRouteAssociation: 2}},
		{"eksctl", 25, []string{"security group"}, map[string]int{aws.TypeSubnet: 2, aws.TypeRouteAssociation: 2, aws.TypeRouteTable: 1, aws.TypeRoute: 1}},
		{"hypershift", 33, []string{"DHCP option"}, map[string]int{
			aws.TypeSubnet: 2, aws.TypeRouteAssociation: 2, aws.TypeRouteTable: 1, aws.TypeRoute: 1, aws.TypeNAT: 1, aws.TypeAddress: 1,
		}},
	} {
		t.Run(c.shape, func(t *testing.T) {
			t.Parallel()
			b := h.Start(t, newMoto, "--lease", "10s")
			cloud := b.Cloud.(*moto)
			theirs := newTofu(t, cloud, "imports/provider.tf", "imports/"+c.shape+".tf")
			theirs.run("apply -auto-approve")

			text := importFrom(b, theirs.outputs())
			var left []string
			for _, match := range leftLine.FindAllStringSubmatch(text, -1) {
				left = append(left, match[1])
			}
			h.Equal(t, "what is left in\n"+text, left, c.left)
			h.Equal(t, "the import's writes", cloud.berthsWrites(), nil)

			h.Equal(t, "the adoption", b.Apply(text).Summary, status.Summary{Adopt: c.adopted})
			h.Equal(t, "drift", b.SettledDrift("shop"), nil)
			h.Equal(t, "writes other than tags", slices.DeleteFunc(cloud.berthsWrites(), tagWrite.MatchString), nil)
			h.Equal(t, "tag writes", len(cloud.berthsWrites()), len(cloud.List().Marked()))
			theirs.run("plan -detailed-exitcode") // OpenTofu, too, finds all as it left it.

			added := map[string]int{}
			for _, step := range b.Change("shop", "{network: {zones: [us-east-1a, us-east-1b, us-east-1c]}, tags: {cost: one}, deletionProtection: false}").Steps {
				if step.Op != status.OpUpdate {
					h.Equal(t, "the step on "+step.Name, step.Op, status.OpCreate)
					added[step.Type]++
				}
			}
			h.Equal(t, "what a zone adds", added, c.added)
			now := cloud.List()
			h.Equal(t, "what has the new tag", now.With("tags.cost", "one").IDs(), now.Marked().IDs())
			h.Equal(t, "drift with the zone", b.SettledDrift("shop"), nil)

			for _, group := range now.Of(aws.TypeSecurityGroup) {
				if group.Properties.Tags()[tags.KeyUID] == "" {
					cloud.Remove(group)
				}
			}
			b.Destroy("shop")
		})
	}
}

// importFrom runs berth import with the flags in a configuration's outputs. A flag that names another output becomes a
// file with that output's value. The server has only the permissions that the manual asks for.
func importFrom(b *h.Berth, outputs map[string]string) string {
	t := b.T
	policy, _ := b.Run("", "permissions", "--import")
	b.Cloud.(*moto).grants.add([]*grant{{Policy: json.RawMessage(policy)}})
	args := []string{"import", "shop", "--account", ambientAccount}
	for flag := range strings.FieldsSeq(outputs["flags"]) {
		if content, isOutput := outputs[flag]; isOutput {
			flag = filepath.Join(t.TempDir(), flag+".json")
			h.OK(t, os.WriteFile(flag, []byte(content), 0o600))
		}
		args = append(args, flag)
	}
	text, code := b.Run("", args...)
	h.Equal(t, "the exit code after\n"+text, code, 0)
	return text
}
