package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// checkAssociations fails if a zone that is borrowed on AWS does not serve the VPC that berth made. Only the zone's
// owner may associate the two, and cannot before the VPC exists.
func (a *attempt) checkAssociations(ctx context.Context, r *spec.Resolved) error {
	ctx, cancel := context.WithTimeout(ctx, CloudTimeout)
	defer cancel()
	vpc := a.owned().Recorded[spec.NetworkName.VPC()]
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
