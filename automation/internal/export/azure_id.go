package export

import "strings"

// idKeywords are the fixed words in the IDs of an infra file, as Azure's documentation spells them.
var idKeywords = []string{"subscriptions", "resourceGroups", "providers", "virtualNetworks", "subnets", "networkSecurityGroups", "privateDnsZones", "dnszones"}

// spelled puts the fixed words of an Azure ID in their usual letter case. Azure and berth take any, but a
// HostedCluster's validation does not. The names in between stay as they are.
func spelled(id string) string {
	segments := strings.Split(id, "/")
	for i := 1; i+1 < len(segments); i += 2 {
		for _, keyword := range idKeywords {
			if strings.EqualFold(segments[i], keyword) {
				segments[i] = keyword
			}
		}
		if segments[i] == "providers" {
			segments[i+1] = "Microsoft.Network" // Validation lets no other provider's ID into the file.
		}
	}
	return strings.Join(segments, "/")
}
