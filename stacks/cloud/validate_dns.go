package cloud

// CheckDNS checks the names in spec.dns. zones checks what the cloud asks of them, and the IDs of borrowed zones.
func (v *Validator) CheckDNS(zones func(path string)) {
	const path = "spec.dns"
	dns := v.DNS
	domain := func(field, name, example string) {
		if name != "" && !IsDomain(name) {
			v.Add(path+field, "%q is not a domain name; write it like %s", name, example)
		}
	}
	domain(".localZone", dns.LocalZone, "prod-1.hypershift.local")
	domain(".baseDomain", dns.BaseDomain, "clusters.internal")
	domain(".baseDomainPrefix", dns.BaseDomainPrefix, "prod-1")
	zones(path)
	switch {
	case dns.BaseDomain == "" && dns.BaseDomainPrefix != "":
		v.Add(path+".baseDomainPrefix", "has no effect without baseDomain; give that too, or remove it")
	case dns.BaseDomainPrefix == "none":
		v.Add(path+".baseDomainPrefix",
			"without a prefix the private zone would be %s and hide the public zone's records; give a prefix", dns.BaseDomain)
	case dns.BaseDomain != "" && Hides(dns.LocalZone, dns.BaseDomain):
		v.Add(path+".localZone", "a private zone %s would hide the public records of %s; use a name beneath it or apart from it",
			dns.LocalZone, dns.BaseDomain)
	case dns.BaseDomain != "" && dns.LocalZone == dns.PrivateZoneName():
		v.Add(path+".localZone", "is also the name of the private zone, and a network takes one zone of a name; change one of them")
	case len(dns.PrivateZoneName()) > 253:
		v.Add(path+".baseDomain", "makes a zone name of %d characters; shorten it to 253", len(dns.PrivateZoneName()))
	}
}
