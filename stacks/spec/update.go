package spec

// CheckUpdate returns what forbids changing a cluster's spec from old to next.
func CheckUpdate(name string, old, next Spec) Faults {
	if next.AWS == nil {
		return nil // Validate reports it.
	}
	old, next = old.Defaulted(name), next.Defaulted(name)
	var faults Faults
	for _, f := range []struct{ path, old, next string }{
		{"spec.infraId", old.InfraID, next.InfraID},
		{"spec.aws.region", old.AWS.Region, next.AWS.Region},
		{"spec.aws.account", old.AWS.Account, next.AWS.Account},
		{"spec.network.id", old.Network.ID, next.Network.ID},
		{"spec.network.cidr", old.Network.CIDR, next.Network.CIDR},
	} {
		if f.old != f.next {
			faults.add(f.path, "is immutable, and would go from %q to %q; keep it, or make a new cluster", f.old, f.next)
		}
	}
	if faults.under("spec.aws.account") {
		return faults
	}
	// In another account every resource would read as "not found", and be forgotten while it lives on.
	for _, role := range []struct {
		purpose Purpose
		path    string
	}{
		{ForEndpoints, "spec.aws.sharedVpc.endpointRoleArn"},
		{ForDNS, "spec.aws.sharedVpc.route53RoleArn"},
		{ForServices, "spec.privateLink.roleArn"},
	} {
		was, now := old.Accesses().For(role.purpose).Account, next.Accesses().For(role.purpose).Account
		if old.Uses(role.purpose) && next.Uses(role.purpose) && was != now {
			faults.add(role.path, "would move from account %s to %s, where berth could not see what it made; name a role in %[1]s", was, now)
		}
	}
	if id := old.Identity; id.ProviderARN == "" && id.IssuerURL != "" && next.Identity.ProviderARN == old.tokens().ProviderARN {
		faults.add("spec.identity.providerArn", "is the provider that this cluster made, and borrowing it would delete it; remove the field")
	}
	return faults
}
