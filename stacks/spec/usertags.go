package spec

import (
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/tags"
)

// TagsOf splits the tags that the program gives a resource into the users' and berth's own. It leaves out
// Name and the tags under kubernetes.io/, which no user's tag can clash with or crowd out.
func (r *Resolved) TagsOf(s Standing) (users, own map[string]string) {
	own = map[string]string{tags.KeyUID: r.UID, tags.KeyResource: s.Name}
	if r.Identity != nil {
		if i := slices.IndexFunc(r.Identity.Roles, func(role ResolvedRole) bool { return TrustName.Role(role.Key) == s.Name }); i >= 0 {
			maps.Copy(own, r.Identity.Roles[i].Tags)
		}
	}
	users, _ = tags.FitType(s.Type, own, r.Tags)
	for key := range own {
		delete(users, key)
	}
	return users, own
}
