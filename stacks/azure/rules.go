package azure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
)

// securityRule is a rule of a network security group. Azure takes one source or port range, or a list of them.
type securityRule struct {
	Name, Access, Direction, Protocol            string
	SourceAddressPrefix, DestinationPortRange    string
	SourceAddressPrefixes, DestinationPortRanges []string
	SourceApplicationSecurityGroups              []struct{ ID string }
}

// inboundRules describes the rules of a security group that let traffic in.
func inboundRules(properties map[string]any) []string {
	var group struct{ SecurityRules []securityRule }
	cloud.Reshape(properties, &group)
	var described []string
	for _, rule := range group.SecurityRules {
		if !strings.EqualFold(rule.Access, "Allow") || !strings.EqualFold(rule.Direction, "Inbound") {
			continue
		}
		sources := slices.Concat(rule.SourceAddressPrefixes, []string{rule.SourceAddressPrefix})
		for _, source := range rule.SourceApplicationSecurityGroups {
			sources = append(sources, source.ID)
		}
		ports := slices.Concat(rule.DestinationPortRanges, []string{rule.DestinationPortRange})
		described = append(described, fmt.Sprintf("%s: %s %s from %s", rule.Name, rule.Protocol, commaList(ports), commaList(sources)))
	}
	slices.Sort(described)
	return described
}

func commaList(values []string) string {
	return strings.Join(slices.DeleteFunc(values, func(value string) bool { return value == "" }), ",")
}
