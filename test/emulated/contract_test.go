//go:build emulated

package emulated

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
)

// TestTheStandInsAnswerLikeTheRealBridge sends the same calls to pkg/tfbridge, which is the official AWS
// plugin's own code, to the sandbox's provider and to the rig's shim. All three must give the answers below.
func TestTheStandInsAnswerLikeTheRealBridge(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *party{"the real bridge": realBridge, "the sandbox": sandboxProvider, "the shim": shimOnMoto} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t)
			for _, clause := range []struct {
				name  string
				check func(*testing.T, *party)
			}{
				{"a denied create leaves nothing", deniedCreate},
				{"a create that fails partway stores its plan", halfMadeCreate},
				{"a denied update stores its plan", deniedUpdate},
				{"a denied retag stores its plan", deniedRetag},
				{"a denied delete is an error", deniedDelete},
				{"a refresh adds nothing to the inputs", foreignTags},
				{"ignoring a tag does not keep it", ignoredTags},
				{"ignoring a property keeps it", ignoredProperty},
				{"an issuer loses its scheme", issuerURL},
			} {
				t.Run(clause.name, func(t *testing.T) { clause.check(t, p) })
			}
		})
	}
}

// trusting is a trust policy for one of AWS's services, as the provider itself would write it.
func trusting(service string) string {
	return fmt.Sprintf(`{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"%s.amazonaws.com"}}],"Version":"2012-10-17"}`, service)
}

func roleInputs(name, service string, tags values) values {
	return values{"name": name, "assumeRolePolicy": trusting(service), "tags": tags}
}

// roleState is the outputs of a role.
func roleState(name, service string, tags values) values {
	return values{"name": name, "assumeRolePolicy": trusting(service), "tags": tags, "tagsAll": tags}
}

func madeRole(t *testing.T, p *party, name string, tags values) *managed {
	t.Helper()
	role := p.manage(t, aws.TypeRole)
	role.create(roleInputs(name, "ec2", tags)).is(succeeded, roleState(name, "ec2", tags))
	return role
}

func deniedCreate(t *testing.T, p *party) {
	p.deny(t, "CreateRole")
	role := p.manage(t, aws.TypeRole)
	role.create(roleInputs("unmade", "ec2", nil)).is(denied, nil)
	role.id = "unmade"
	role.outputs = values{"id": "unmade", "name": "unmade"}
	role.refresh().is(gone, nil)
}

func halfMadeCreate(t *testing.T, p *party) {
	madeRole(t, p, "inner", nil)
	allow := p.deny(t, "AddRoleToInstanceProfile")
	tags := values{"a": "1"}
	profile, inputs := p.manage(t, aws.TypeInstanceProfile), values{"name": "half", "role": "inner", "tags": tags}
	whole := values{"name": "half", "role": "inner", "tags": tags, "tagsAll": tags}
	profile.create(inputs).is(deniedWithState, whole)
	profile.diff(inputs).is(unchanged, nil)
	profile.refresh().is(succeeded, values{"name": "half", "tags": tags, "tagsAll": tags})
	profile.diff(inputs).is(changes("role"), nil)
	allow()
	profile.update(inputs).is(succeeded, whole)
}

func deniedUpdate(t *testing.T, p *party) {
	role, inputs := madeRole(t, p, "trusting", nil), roleInputs("trusting", "eks", nil)
	allow := p.deny(t, "UpdateAssumeRolePolicy")
	role.diff(inputs).is(changes("assumeRolePolicy"), nil)
	role.update(inputs).is(deniedWithState, roleState("trusting", "eks", nil))
	role.diff(inputs).is(unchanged, nil)
	// This is the update with which the engine answers initErrors. It writes nothing, so nothing denies it.
	role.update(inputs).is(succeeded, roleState("trusting", "ec2", nil))
	allow()
	role.update(inputs).is(succeeded, roleState("trusting", "eks", nil))
}

func deniedRetag(t *testing.T, p *party) {
	before, after := values{"a": "1"}, values{"a": "1", "b": "2"}
	role, inputs := madeRole(t, p, "retagged", before), roleInputs("retagged", "ec2", after)
	p.deny(t, "TagRole")
	role.update(inputs).is(deniedWithState, roleState("retagged", "ec2", after))
	role.diff(inputs).is(unchanged, nil)
	role.refresh().is(succeeded, roleState("retagged", "ec2", before))
	role.hasInputs(roleInputs("retagged", "ec2", before))
	role.diff(inputs).is(changes("add tags.b", "add tagsAll.b"), nil)
}

func deniedDelete(t *testing.T, p *party) {
	role := madeRole(t, p, "deleted", nil)
	allow := p.deny(t, "DeleteRole")
	role.delete().is(denied, nil)
	allow()
	role.delete().is(succeeded, nil)
	role.refresh().is(gone, nil)
}

func foreignTags(t *testing.T, p *party) {
	ours := values{"a": "1"}
	role := madeRole(t, p, "foreign", ours)
	p.cloud.tagRole(t, "foreign", "karpenter.sh/discovery", "x")
	// A tag that the state has not seen outlasts an update.
	role.update(roleInputs("foreign", "ec2", values{"a": "2"})).is(succeeded, roleState("foreign", "ec2", values{"a": "2", "karpenter.sh/discovery": "x"}))
	p.cloud.tagRole(t, "foreign", "a", "3")
	all := values{"a": "3", "karpenter.sh/discovery": "x"}
	role.refresh().is(succeeded, roleState("foreign", "ec2", all))
	role.hasInputs(roleInputs("foreign", "ec2", values{"a": "3"}))
	role.diff(roleInputs("foreign", "ec2", all)).is(unchanged, nil)

	// With no outputs a read is an import, which takes every input from the cloud.
	role.outputs = nil
	role.refresh().is(succeeded, roleState("foreign", "ec2", all))
	role.hasInputs(roleInputs("foreign", "ec2", all))
}

func ignoredTags(t *testing.T, p *party) {
	ours := values{"a": "1"}
	role, inputs := madeRole(t, p, "ignoring", ours), roleInputs("ignoring", "ec2", ours)
	for _, tc := range []struct {
		key, ignored string
		want         outcome
	}{
		{"karpenter.sh/discovery", `tags["karpenter.sh/discovery"]`, changes(`delete tags["karpenter.sh/discovery"]`, `delete tagsAll["karpenter.sh/discovery"]`)},
		{"team", `tags["team"]`, changes("delete tags.team", "delete tagsAll.team")},
		{"team", "tags.team", changes("delete tagsAll.team")},
		{"team", "tags", changes("delete tagsAll.team")},
	} {
		p.cloud.tagRole(t, "ignoring", tc.key, "x")
		role.refresh().is(succeeded, roleState("ignoring", "ec2", values{"a": "1", tc.key: "x"}))
		role.diff(inputs, tc.ignored).is(tc.want, nil)
		role.update(inputs, tc.ignored).is(succeeded, roleState("ignoring", "ec2", ours))
	}
}

func ignoredProperty(t *testing.T, p *party) {
	role, tags := madeRole(t, p, "partly", values{"a": "1"}), values{"a": "2"}
	role.diff(roleInputs("partly", "eks", values{"a": "1"}), "assumeRolePolicy").is(unchanged, nil)
	role.update(roleInputs("partly", "eks", tags), "assumeRolePolicy").is(succeeded, roleState("partly", "ec2", tags))
}

func issuerURL(t *testing.T, p *party) {
	thumbprints := []any{strings.Repeat("a", 40)}
	with := func(url string, thumbprints []any) values {
		return values{"url": url, "clientIdLists": []any{"sts"}, "thumbprintLists": thumbprints}
	}
	issuer := p.manage(t, aws.TypeOIDCProvider)
	issuer.create(with("https://issuer.test", thumbprints)).is(succeeded, with("issuer.test", thumbprints))
	issuer.refresh().is(succeeded, with("issuer.test", thumbprints))
	issuer.hasInputs(with("issuer.test", thumbprints))
	issuer.check(issuer.inputs).is(noHost, nil)
	issuer.diff(with("https://issuer.test", thumbprints)).is(unchanged, nil)
	issuer.diff(with("https://issuer.test", nil)).is(unchanged, nil)
	issuer.diff(with("https://other.test", thumbprints)).is(changes("replace url"), nil)
}
