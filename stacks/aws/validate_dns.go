package aws

import "regexp"

const maxHostedZoneID = 32

var hostedZoneID = regexp.MustCompile(`^[A-Za-z0-9]{1,32}$`)

// zones checks the IDs of the borrowed hosted zones.
func (v validator) zones(path string) {
	check := func(field, id string) {
		if id != "" {
			v.Match(path+field, id, hostedZoneID, "a hosted zone's ID such as Z0123456789ABC")
		}
	}
	check(".localZoneId", v.DNS.LocalZoneID)
	check(".privateZoneId", v.DNS.PrivateZoneID)
	check(".publicZoneId", v.DNS.PublicZoneID)
}
