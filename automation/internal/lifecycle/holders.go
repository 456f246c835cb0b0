package lifecycle

import (
	"slices"
	"strings"
)

// Holder is a cluster that berth has a record of, as the owner of resources.
type Holder struct {
	Name string
	// Orphaned is true for a deleted cluster whose teardown goes on.
	Orphaned bool
	// Busy is true while the cluster may have resources that its record does not list yet.
	Busy bool

	// ids has the cluster's resources in all of its accounts.
	ids map[string]bool
}

// Has reports whether the cluster's stack has a resource, in whichever account.
func (h Holder) Has(typ, id string) bool { return h.ids[idKey("", typ, id)] }

// Holders tells whose a resource is, by its mark or by its ID.
type Holders struct {
	byUID, byID map[string]Holder
	built       map[string]bool
}

// Add counts a record in. A preview holds nothing.
func (h *Holders) Add(record Record) {
	owner, ok := record.(StackRecord)
	if !ok {
		return
	}
	if h.byUID == nil {
		h.byUID = map[string]Holder{}
		h.byID = map[string]Holder{}
		h.built = map[string]bool{}
	}
	stack := owner.Owned()
	_, orphaned := record.(*Tombstone)
	writing := stack.has(func(op *Operation) bool { return op.Active && op.Action != Refresh })
	holder := Holder{Name: stack.Name, Orphaned: orphaned, Busy: writing || len(stack.Run.Creates) > 0, ids: map[string]bool{}}
	h.byUID[stack.UID] = holder
	h.built[stack.Name] = len(stack.Existing) > 0
	resources := slices.Clone(stack.Existing)
	for _, takeover := range stack.Unreleased() {
		resources = append(resources, takeover.Resource())
	}
	account := stack.Header().Account()
	for _, resource := range resources {
		holder.ids[idKey("", resource.Type, resource.ID)] = true
		h.byID[idKey(account, resource.Type, resource.ID)] = holder
	}
}

// Built reports whether the cluster with a name has resources, so that the stack of that name is its own.
func (h *Holders) Built(name string) bool { return h.built[name] }

// idKey tells apart the roles of one name in two accounts, and a role from its instance profile.
func idKey(account, typ, id string) string { return strings.ToLower(account + " " + typ + " " + id) }

// OfMark returns the cluster with a UID.
func (h *Holders) OfMark(uid string) (Holder, bool) {
	holder, found := h.byUID[uid]
	return holder, found
}

// OfResource returns the cluster whose stack has a resource. account is that of the cluster, as Header.Account gives it.
func (h *Holders) OfResource(account, typ, id string) (Holder, bool) {
	holder, found := h.byID[idKey(account, typ, id)]
	return holder, found
}
