package permissions

import (
	"cmp"

	"github.com/berth-infra/berth/components/plan/policy"
)

func (b *builder) zone(id string) []string { return []string{b.resolved.Account.HostedZone(id)} }

func (b *builder) lookUpZone(id string) {
	if id != "" {
		b.allow("ReadBorrowedZones", actions("route53", "GetHostedZone"), b.zone(id), nil)
	}
}

func (b *builder) publicZone() { b.lookUpZone(b.DNS.PublicZoneID) }

func (b *builder) privateZones() {
	b.lookUpZone(b.DNS.LocalZoneID)
	b.lookUpZone(b.DNS.PrivateZoneID)
	if b.MakesZone() {
		b.ownZones()
	}
	if len(b.Services()) > 0 {
		b.records()
	}
}

// ownZones covers every zone of the account: Route 53 chooses a zone's ID, and has no condition on its name or tags.
func (b *builder) ownZones() {
	b.allow("CreateZones", actions("route53", "CreateHostedZone"), anyResource, nil)
	b.allow("Zones", actions("route53", "GetHostedZone DeleteHostedZone UpdateHostedZoneComment ListResourceRecordSets",
		"AssociateVPCWithHostedZone DisassociateVPCFromHostedZone ChangeTagsForResource ListTagsForResource"), b.zone("*"), nil)
	b.read("route53", "ListHostedZones ListHostedZonesByVPC GetChange")
	// Route 53 looks up a private zone's VPC with its caller's credentials.
	b.read("ec2", "DescribeVpcs")
}

func (b *builder) records() {
	var within policy.Condition
	if b.DNS.LocalZoneID == "" {
		within = policy.Condition{"ForAllValues:StringLike": {"route53:ChangeResourceRecordSetsNormalizedRecordNames": {"*." + b.DNS.LocalZone}}}
	} else {
		b.allow("ReadRecords", actions("route53", "ListResourceRecordSets"), b.zone(b.DNS.LocalZoneID), nil)
	}
	b.allow("WriteRecords", actions("route53", "ChangeResourceRecordSets"), b.zone(cmp.Or(b.DNS.LocalZoneID, "*")), within)
	b.read("route53", "GetChange")
}
