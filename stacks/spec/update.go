package spec

import "strings"

// CheckUpdate returns what forbids changing a cluster's spec from old to next.
func CheckUpdate(name string, old, next Spec) Faults {
	var faults Faults
	switch {
	case (next.AWS == nil) == (next.Azure == nil):
		return nil // Validate reports it.
	case old.Cloud() != next.Cloud():
		faults.add("spec."+next.Cloud(), "a cluster cannot move from %s; make a new one", old.Cloud())
		return faults
	}
	old, next = old.Defaulted(name), next.Defaulted(name)
	wanted := next.immutable()
	for i, was := range old.immutable() {
		if now := wanted[i].value; was.value != now && (old.Azure == nil || !strings.EqualFold(was.value, now)) {
			faults.add(was.path, "is immutable, and would go from %q to %q; keep it, or make a new cluster", was.value, now)
		}
	}
	if faults.under("spec.aws.account") || faults.under("spec.azure.subscription") {
		return faults
	}
	services := "spec.privateLink.roleArn"
	if old.Azure != nil {
		services = "spec.privateLink.subscription"
	}
	// In another account every resource would read as "not found", and be forgotten while it lives on.
	for _, role := range []struct {
		purpose Purpose
		path    string
	}{
		{ForEndpoints, "spec.aws.sharedVpc.endpointRoleArn"},
		{ForDNS, "spec.aws.sharedVpc.route53RoleArn"},
		{ForServices, services},
	} {
		was, now := old.Accesses().For(role.purpose).Account, next.Accesses().For(role.purpose).Account
		if old.Uses(role.purpose) && next.Uses(role.purpose) && was != now {
			faults.add(role.path, "would move from account %s to %s, where berth could not see what it made; stay in %[1]s", was, now)
		}
	}
	return faults
}

type setting struct{ path, value string }

func (s Spec) immutable() []setting {
	common := []setting{{"spec.infraId", s.InfraID}, {"spec.network.id", s.Network.ID}, {"spec.network.cidr", s.Network.CIDR}}
	if a := s.Azure; a != nil {
		return append(common, setting{"spec.azure.location", a.Location}, setting{"spec.azure.subscription", a.Subscription},
			setting{"spec.azure.resourceGroup", a.ResourceGroup}, setting{"spec.azure.environment", a.Environment})
	}
	return append(common, setting{"spec.aws.region", s.AWS.Region}, setting{"spec.aws.account", s.AWS.Account})
}
