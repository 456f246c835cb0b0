package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// settleAdditions surveys the cloud after an up, removes the additions that the operation was asked to, and
// returns the rest. A survey that fails leaves the drift unknown, and fails the up only if that had to remove some.
func (c *convergence) settleAdditions(ctx context.Context, r *spec.Resolved) (*lifecycle.Additions, error) {
	rejects := !c.op().KeepMissing && !c.op().FromApplied
	grants, err := c.grants(ctx, r)
	if err != nil {
		if c.op().FullRepair() || rejects && slices.ContainsFunc(FailuresOf(err), func(f spec.Failure) bool { return f.Part == spec.PartService }) {
			return nil, err
		}
		return unknownAdditions(FailuresOf(err)), nil
	}
	var due, left []attached
	for _, grant := range grants {
		// Taking a principal off a service does not end the connections that it has made.
		if c.op().RepairsForPerson() || c.repairsShown(grant.ID) || rejects && grant.host.IsService() {
			due = append(due, grant)
		} else {
			left = append(left, grant)
		}
	}
	if err := c.detach(ctx, due); err != nil {
		return nil, err
	}
	strays, failed := c.strays(ctx)
	if len(failed) > 0 {
		return unknownAdditions(failed), nil
	}
	// A stray may be a whole network, so a repair deletes only those that the status had shown.
	var shown, unshown []stray
	for _, s := range strays {
		if c.repairsShown(s.ID) {
			shown = append(shown, s)
		} else {
			unshown = append(unshown, s)
		}
	}
	if err := c.removeStrays(ctx, shown); err != nil {
		return nil, err
	}
	return &lifecycle.Additions{Drift: additions(left, unshown)}, nil
}

// repairsShown reports whether the operation is to remove an addition because the status lists it.
func (c *convergence) repairsShown(id string) bool {
	return c.op().FullRepair() && slices.ContainsFunc(c.cluster().Status.Drift, func(d status.Drift) bool { return d.ID == id })
}

func unknownAdditions(failed Failures) *lifecycle.Additions {
	failure := spec.Failure{Code: status.ReasonInterrupted, Message: "the survey was interrupted"}
	if len(failed) > 0 {
		failure = failed[0]
		failure.Detail = ""
	}
	return &lifecycle.Additions{Failure: &failure}
}

// checkAssociations fails if a zone that is borrowed on AWS does not serve the VPC that berth made. Only the zone's
// owner may associate the two, and cannot before the VPC exists.
func (a *attempt) checkAssociations(ctx context.Context, r *spec.Resolved) error {
	ctx, cancel := context.WithTimeout(ctx, CloudTimeout)
	defer cancel()
	vpc := a.cluster().Recorded[spec.NetworkName.VPC()]
	for _, zone := range r.Zones {
		if zone.ID == "" || r.Azure != nil || r.Network.NetworkID != "" {
			continue
		}
		account, failure := a.accounts.Open(ctx, r.Access.Provider(spec.ForDNS), r.Access.For(spec.ForDNS))
		if failure != nil {
			return failure
		}
		found, err := account.HostedZone(ctx, zone.ID)
		if err != nil {
			return inspect.Failed(err, spec.PartDNS, zone.ID, "read hosted zone "+zone.ID)
		}
		if found == nil || !slices.Contains(found.VPCIDs, vpc) {
			return &spec.Failure{Code: status.CodeNotFound, Part: spec.PartDNS, Resource: "spec.dns." + zone.Key + "ZoneId", Message: fmt.Sprintf(
				"spec.dns.%sZoneId: hosted zone %s is not associated with %s, so its names do not resolve there; associate the two", zone.Key, zone.ID, vpc)}
		}
	}
	return nil
}
