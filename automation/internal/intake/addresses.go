package intake

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/components/plan/ipam"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const poolField = "spec.network.pool"

// addresses decides on the ranges of one document. It writes nothing: a range is taken by saving the record that has
// it, so a dry run and a preview take none.
type addresses struct {
	tx    *store.Tx
	grant access.Grant
	doc   *document.Document
	// anonymous keeps other clusters' names out of a refusal.
	anonymous bool
	// reserved are taken although no record has them.
	reserved []netip.Prefix
	// pinned is true if a plan has put a range from the pool into the document.
	pinned bool
}

// keepRange lets a document leave out the range that its cluster has from a pool.
func keepRange(c *lifecycle.Cluster, doc *document.Document) {
	if c.Exists() && cloud.AwaitsRange(doc.Spec.Network) {
		doc.Spec.Network.CIDR = c.Spec.Network.CIDR
	}
}

// admit gives a new cluster its range from a pool, and checks the ranges that the document newly names. It leaves a
// request alone that the record is going to refuse anyway.
func (a addresses) admit(ctx context.Context, c *lifecycle.Cluster) error {
	network := a.doc.Spec.Network
	allocates := !c.Exists() && network.Pool != ""
	// The primary range is immutable, so only a new cluster can name one.
	named := slices.DeleteFunc(cloud.AddedRanges(network, c.Accepted()...), func(r cloud.NetworkRange) bool {
		return r.Field == cloud.CIDRField && (allocates || c.Exists())
	})
	if a.doc.Spec.Adopted().Network != "" && c.Resolved == nil {
		named = nil // The network has those ranges already, whoever else has them too.
	}
	if !allocates && len(named) == 0 || c.Predecessor != nil || c.DeletionRequestedAt != nil || len(a.doc.Check()) > 0 {
		return nil
	}
	pools, err := a.tx.LockPools(ctx)
	if err != nil {
		return err
	}
	if err := a.checkNamed(ctx, pools, named); err != nil || !allocates {
		return err
	}
	return a.allocate(ctx, pools)
}

// allocate sets the range of a new cluster whose valid document names a pool.
func (a addresses) allocate(ctx context.Context, pools store.Pools) error {
	network := &a.doc.Spec.Network
	pool, exists := pools.Named(network.Pool)
	if !exists {
		return a.refuse(status.CodeInvalid, poolField, "there is no pool %q; %s", network.Pool, a.otherPools(pools))
	}
	retained, err := a.retained(ctx, pool)
	switch {
	case err != nil:
		return err
	case retained != nil && !a.grant.Sees(retained.Labels()):
		return authz.NameTaken(a.doc.Name)
	case retained != nil && network.CIDR == retained.Block.String():
		return nil
	case retained != nil:
		return a.refuse(status.CodeConflict, cloud.CIDRField, "an earlier cluster %s was retained, and still has %s; to adopt its network, set cidr to that range and "+
			"prefixLength to %d, or if the network is gone, have an admin run berth pools release %s %[1]s", a.doc.Name, retained.Block, retained.Block.Bits(), pool.Name)
	case network.CIDR != "" && !a.pinned:
		return a.refuse(status.CodeInvalid, cloud.CIDRField, "cannot stand with pool in a new cluster, since the pool chooses the range; remove one of them")
	}
	taken, err := a.tx.Taken(ctx, pool)
	if err != nil {
		return err
	}
	free := ipam.Free(pool.Ranges, slices.Concat(taken, a.reserved, ipam.Parse(network.SecondaryCIDRs...)))
	if a.pinned {
		return a.checkStillFree(pool, free)
	}
	bits := cmp.Or(network.PrefixLength, cloud.DefaultPrefixLength)
	block, found := ipam.Take(free, bits, func(block netip.Prefix) bool { return cloud.AllowsRange(a.doc.Spec, block) })
	if !found {
		return a.refuse(status.CodePoolExhausted, poolField, "the pool %s has no free /%d; %s", pool.Name, bits, remedyForFull(pool, free, bits))
	}
	network.CIDR = block.String()
	return nil
}

func (a addresses) checkStillFree(pool store.Pool, free []netip.Prefix) error {
	block := netip.MustParsePrefix(a.doc.Spec.Network.CIDR) // The document is valid.
	if slices.ContainsFunc(free, func(open netip.Prefix) bool { return open.Bits() <= block.Bits() && open.Contains(block.Addr()) }) {
		return nil
	}
	return a.refuse(status.CodeConflict, poolField, "%s is no longer free in the pool %s", block, pool.Name)
}

// retained returns the range that a retained cluster of the document's name has from a pool, or nil. That cluster's
// stack is still there, and adopting it under another range would replace its network.
func (a addresses) retained(ctx context.Context, pool store.Pool) (*store.Holding, error) {
	forgotten, err := a.tx.Forgotten(ctx)
	if i := slices.IndexFunc(forgotten, func(h store.Holding) bool { return a.isPredecessor(h) && pool.Overlaps(h.Block) }); i >= 0 {
		return &forgotten[i], nil
	}
	return nil, err
}

func (a addresses) isPredecessor(h store.Holding) bool {
	return h.Cluster == a.doc.Name && h.State == status.RangeRetained && h.Origin == status.RangeFromPool
}

// forgetRehearsal takes out the range that an earlier rehearsal chose, which another cluster may have taken since.
func (a addresses) forgetRehearsal(ctx context.Context) error {
	network := &a.doc.Spec.Network
	if network.Pool == "" {
		return nil
	}
	forgotten, err := a.tx.Forgotten(ctx)
	if !slices.ContainsFunc(forgotten, func(h store.Holding) bool { return a.isPredecessor(h) && h.Block.String() == network.CIDR }) {
		network.CIDR = ""
	}
	return err
}

func (a addresses) otherPools(pools store.Pools) string {
	var names []string
	for _, pool := range pools {
		if a.grant.AllowsPool(pool.Name) {
			names = append(names, pool.Name)
		}
	}
	if len(names) == 0 {
		return "have an admin make it with berth pools set"
	}
	return "use one of " + strings.Join(names, ", ")
}

func remedyForFull(pool store.Pool, free []netip.Prefix, bits int) string {
	remedy := "have an admin add a range with berth pools set " + pool.Name + ", or delete a cluster that has a range in it"
	if len(free) == 0 {
		return remedy
	}
	largest := slices.MinFunc(free, func(a, b netip.Prefix) int { return cmp.Compare(a.Bits(), b.Bits()) })
	if largest.Bits() <= bits {
		return "what is free lies in ranges that the cluster's cloud reserves, so " + remedy
	}
	return fmt.Sprintf("its largest free range is a /%d, so set prefixLength to %[1]d if that is enough, or %s", largest.Bits(), remedy)
}

// checkNamed refuses a range that a valid document newly names, if a pool has given part of it to another cluster.
// A confined caller may name no part of a pool at all, since that would take addresses from those who may use it.
func (a addresses) checkNamed(ctx context.Context, pools store.Pools, named []cloud.NetworkRange) error {
	for _, r := range named {
		if !pools.Overlap(r.Block) {
			continue
		}
		if a.grant.Confined() {
			return a.refuse(status.CodeForbidden, r.Field, "%s overlaps an address pool, in which this token may not choose a range; %s", a.describe(r), remedyForNamed(r))
		}
		holdings, err := a.tx.HandedOut(ctx, r.Block)
		if err != nil {
			return err
		}
		holdings = slices.DeleteFunc(holdings, a.isPredecessor)
		if len(holdings) > 0 {
			return a.refuse(status.CodeConflict, r.Field, "%s overlaps %s, which a pool gave to %s; %s", a.describe(r), holdings[0].Block, a.holder(holdings[0]), remedyForNamed(r))
		}
	}
	return nil
}

func (a addresses) describe(r cloud.NetworkRange) string {
	if r.Field == cloud.CIDRField && a.doc.Spec.Network.CIDR == "" {
		return "the default range " + r.Block.String()
	}
	return r.Block.String()
}

func (a addresses) holder(h store.Holding) string {
	if a.anonymous {
		return "another cluster"
	}
	return "cluster " + h.Cluster
}

func remedyForNamed(r cloud.NetworkRange) string {
	if r.Field == cloud.CIDRField {
		return "take a range with " + poolField + ", or choose a range outside the pools"
	}
	return "choose a range outside the pools"
}

// refuse makes a refusal of one field, with its line.
func (a addresses) refuse(code, field, format string, args ...any) error {
	var faults spec.Faults
	faults.Add(field, format, args...)
	faults = a.doc.Check(faults...)
	return &lifecycle.Refusal{Code: code, Message: faults.Error(), Faults: faults}
}
