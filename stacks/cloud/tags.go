package cloud

import (
	"maps"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// TagsOf splits the tags that the program gives a resource into the users' and berth's own. It leaves out
// Name and the tags under kubernetes.io/, which no user's tag can clash with or crowd out.
func TagsOf(r *spec.Resolved, resource Resource) (users, own map[string]string) {
	own = map[string]string{tags.KeyUID: r.UID, tags.KeyResource: resource.Name}
	if r.Identity != nil {
		for _, role := range r.Identity.Roles {
			if TrustName.Role(role.Key) == resource.Name {
				maps.Copy(own, role.Tags)
			}
		}
	}
	users, _ = tags.FitType(resource.Type, own, r.Tags)
	for key := range own {
		delete(users, key)
	}
	return users, own
}

// DefaultTags is the output defaultTags, or "" if the cluster's cloud has no use for it.
func DefaultTags(r *spec.Resolved) string { return Of(r.Platform()).DefaultTags(r) }

// checkTags reports what keeps a set of tags from this cluster's resources.
func checkTags(s spec.Spec, set map[string]string) spec.Faults {
	var faults spec.Faults
	for _, fault := range Of(s.Platform()).CheckTags(s, set) {
		faults.Add(strings.TrimSuffix("spec.tags."+fault.Key, "."), "%s", fault.Message)
	}
	return faults
}
