package automation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Scan lists what bears a cluster's mark in an account, and is in no live cluster's stack. Each page searches the account anew.
func (s *Service) Scan(ctx context.Context, caller Caller, place spec.Place, page Page) (items []spec.Unowned, next string, err error) {
	if err := Admins.Admit(caller); err != nil {
		return nil, "", err
	}
	if faults := cloud.CheckPlace(place); len(faults) > 0 {
		return nil, "", lifecycle.Invalid(faults)
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	account, access, err := s.openPlace(ctx, place)
	if err != nil {
		return nil, "", refusalOf(err)
	}
	marked, err := account.Marked(ctx, inspect.Mark{Exhaustive: true})
	if err != nil {
		return nil, "", refusalOf(inspect.Failed(err, spec.PartNetwork, "", "search "+access.Account+" for marks"))
	}
	// The records are read second, so that they know of every cluster that had made something by the time of the search.
	owners, err := s.readOwners(ctx)
	if err != nil {
		return nil, "", err
	}
	items = []spec.Unowned{}
	for _, found := range marked {
		item := spec.Unowned{Type: found.Type, ID: found.ID, UID: found.UID, Name: found.Name}
		item.Cluster, item.Why = owners.explain(found.UID)
		if !owners.hold(access.Account, found) && scanKey(item) > page.Cursor {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b spec.Unowned) int { return cmp.Compare(scanKey(a), scanKey(b)) })
	items, next = cut(items, page, scanKey)
	return items, next, nil
}

func scanKey(item spec.Unowned) string { return item.UID + " " + item.Type + " " + item.ID }

// owners is all that the server knows of whose a mark is.
type owners struct {
	*lifecycle.Holders
	former map[string]store.FormerCluster
	// stacks names the stacks that have no record, by the UID in their stamps.
	stacks map[string]string
}

func (s *Service) readOwners(ctx context.Context) (known owners, err error) {
	known.Holders, err = s.store.Holders(ctx, "")
	if err != nil {
		return known, fmt.Errorf("reading the clusters: %w", err)
	}
	known.former, err = s.store.FormerClusters(ctx)
	if err != nil {
		return known, err
	}
	known.stacks, err = s.engine.StacksByUID(ctx, func(stack string) bool { return !known.Built(stack) })
	if err != nil {
		return known, fmt.Errorf("reading the stacks that have no cluster: %w", err)
	}
	return known, nil
}

// hold reports whether a marked resource is a live cluster's, or may be about to be.
func (o owners) hold(account string, found inspect.Marked) bool {
	holder, held := o.OfResource(account, found.Type, found.ID)
	marker, live := o.OfMark(found.UID)
	return held && !holder.Orphaned || live && !marker.Orphaned && (marker.Busy || marker.Has(found.Type, found.ID))
}

// explain names the cluster with a UID, and says what it means that one of its resources is in no live stack.
func (o owners) explain(uid string) (cluster string, why spec.WhyUnowned) {
	holder, recorded := o.OfMark(uid)
	former, forgotten := o.former[uid]
	switch {
	case recorded && holder.Orphaned:
		return holder.Name, spec.Orphaned
	case recorded:
		return holder.Name, spec.Duplicated
	case forgotten && former.State == status.RangeAbandoned:
		return former.Name, spec.Abandoned
	case forgotten:
		return former.Name, spec.Retained
	case o.stacks[uid] != "":
		return o.stacks[uid], spec.Lost
	}
	return uid, spec.Unknown
}
