package cloud

import (
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Planned is a resource whose loss would be destructive, as a resolved spec wants it.
type Planned struct {
	Type, Name string
	Part       spec.Part
	// Values and Refs say what the fixed properties may hold: these values, and whatever identifies
	// the resources with these logical names.
	Values, Refs Properties
	// Subnets and Boundary are what they will be in the Resource.
	Subnets  []string
	Boundary string
}

// Properties hold the values of a resource's fixed properties, by their dotted paths.
type Properties = map[string][]string

// Inventory lists the program's resources of the destructive kinds, each after those it refers to.
func Inventory(r *spec.Resolved) []Planned { return Of(r.Platform()).Inventory(r) }

// Borrowed lists what a cluster uses but does not own.
func Borrowed(r *spec.Resolved) []status.Resource { return Of(r.Platform()).Borrowed(r) }

// BorrowedList collects what a cloud's Borrowed returns.
type BorrowedList []status.Resource

// Add lists a resource, unless its ID is empty.
func (l *BorrowedList) Add(typ, name, id string) {
	if id != "" {
		*l = append(*l, status.Resource{Type: typ, Name: name, ID: id, Borrowed: true})
	}
}

// Finished is what would stand once a run of r had ended. A resource that is yet to be made has its logical name for an ID.
func Finished(r *spec.Resolved, existing []Resource) []Resource {
	inventory := Inventory(r)
	kept, ids := keptBy(inventory, existing, nil), map[string]string{}
	var finished []Resource
	for _, p := range inventory {
		s := Resource{Type: p.Type, Name: p.Name, ID: p.Name, Part: p.Part, Subnets: p.Subnets, Boundary: p.Boundary, Fixed: Properties{}}
		if stays, ok := kept[p.Name]; ok {
			s.ID = stays.ID
		}
		ids[p.Name] = s.ID
		for _, property := range KindOf(p.Type).Fixed {
			values := slices.Clone(p.Values[property])
			for _, name := range p.Refs[property] {
				values = append(values, ids[name])
			}
			s.Fixed[property] = slices.DeleteFunc(values, func(value string) bool { return value == "" })
		}
		finished = append(finished, s)
	}
	return finished
}

// TagsOf splits the tags that the program gives a resource into the users' and berth's own. It leaves out
// Name and the tags under kubernetes.io/, which no user's tag can clash with or crowd out.
func TagsOf(r *spec.Resolved, s Resource) (users, own map[string]string) {
	own = map[string]string{tags.KeyUID: r.UID, tags.KeyResource: s.Name}
	if r.Identity != nil {
		if i := slices.IndexFunc(r.Identity.Roles, func(role spec.ResolvedRole) bool { return TrustName.Role(role.Key) == s.Name }); i >= 0 {
			maps.Copy(own, r.Identity.Roles[i].Tags)
		}
	}
	users, _ = tags.FitType(s.Type, own, r.Tags)
	for key := range own {
		delete(users, key)
	}
	return users, own
}

// DefaultTags is the output defaultTags, or "" if the cluster's cloud has no use for it.
func DefaultTags(r *spec.Resolved) string { return Of(r.Platform()).DefaultTags(r) }
