package spec

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
)

// addition checks what both clouds ask of an entry of identity.roles that is named like a role of the preset.
func (v *validator) addition(path string, role Role, taken map[string]bool) {
	key := v.presetKey(role.Name)
	if role.Name != key {
		v.add(path+".name", "%q differs from the preset's role %s only in letter case; write %[2]s to add permissions to that role, or use another name", role.Name, key)
		return
	}
	v.once(taken, path+".name", key)
	const remedy = "cannot be set on the preset's role %s, whose trust is fixed; remove it, or make a role of another name"
	if len(role.ServiceAccounts) > 0 {
		v.add(path+".serviceAccounts", remedy, key)
	}
	if len(role.Services) > 0 && v.Azure == nil {
		v.add(path+".services", remedy, key)
	}
	if len(role.PolicyARNs)+len(role.Policy.Statement)+len(role.Assignments) == 0 && !v.under(path) {
		v.add(path, "adds nothing to the preset's role %s; give policy or policyArns, or on Azure assignments, or remove the entry", key)
	}
}

// addedPolicy checks that statements can join the inline policy of a role of the preset.
func (v *validator) addedPolicy(path string, role Role) {
	v.inlinePolicy(path, role.Policy)
	if role.Policy.Empty() || v.under(path) {
		return
	}
	if role.Policy.Version != policy.Version {
		v.add(path+".Version", "must be %s, since the statements join the preset's policy; remove it", policy.Version)
	}
	// The private zones have no IDs yet, so this allows for the longest.
	preset := v.hyperShift()
	preset.LocalZoneID = strings.Repeat("Z", maxHostedZoneID)
	preset.PrivateZoneID = preset.LocalZoneID
	own := preset.Worker()
	for _, operator := range preset.Operators() {
		if operator.Suffix == role.Name {
			own = operator.Policy
		}
	}
	if size := len(own.With(role.Policy).JSON()); size > maxInlinePolicy {
		v.add(path, "has %d characters with the preset's own statements, and IAM takes %d; move some of it to a managed policy", size, maxInlinePolicy)
	}
}
