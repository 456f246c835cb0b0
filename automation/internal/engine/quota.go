package engine

import (
	"regexp"
	"strings"
)

// quota is a limit on how many resources an account or a subscription may have.
type quota struct {
	name string
	// otherwise are the ways to need less of it.
	otherwise string
}

func (q quota) String() string {
	text := "a quota is used up; raise it"
	if q.name != "" {
		text = "the quota on " + q.name + " is used up; raise it"
	}
	if q.otherwise == "" {
		return text + ", or delete what is no longer needed"
	}
	return text + ", " + q.otherwise
}

const (
	borrowNetwork = "or borrow a network with network.id"
	oneGateway    = "set network.egress: Single, " + borrowNetwork
)

// quotas are by the cloud's code. Limits on the rate of requests, and on one resource's tags, are no quotas.
var quotas = map[string]quota{
	"AddressLimitExceeded":               {"Elastic IP addresses per Region", oneGateway},
	"NatGatewayLimitExceeded":            {"NAT gateways per Availability Zone", oneGateway},
	"VpcLimitExceeded":                   {"VPCs per Region", borrowNetwork},
	"InternetGatewayLimitExceeded":       {"internet gateways per Region", borrowNetwork},
	"SubnetLimitExceeded":                {"subnets per VPC", "or borrow subnets by their IDs"},
	"RouteTableLimitExceeded":            {name: "route tables per VPC"},
	"RouteLimitExceeded":                 {name: "routes per route table"},
	"SecurityGroupLimitExceeded":         {name: "VPC security groups per Region"},
	"RulesPerSecurityGroupLimitExceeded": {name: "rules per security group"},
	"NetworkInterfaceLimitExceeded":      {name: "network interfaces per Region"},
	"VpcEndpointLimitExceeded":           {name: "gateway endpoints per Region, or interface endpoints per VPC,"},
	"TooManyLoadBalancers":               {name: "Network Load Balancers per Region"},
	"TooManyTargetGroups":                {name: "target groups per Region"},
	"TooManyListeners":                   {name: "listeners per load balancer"},
	"TooManyHostedZones":                 {name: "hosted zones per account"},
	// EC2's, IAM's, Route 53's and EKS's codes for any other quota.
	"ResourceLimitExceeded": {}, "LimitExceeded": {}, "LimitsExceeded": {}, "ResourceLimitExceededException": {},

	"VnetCountLimitReached":       {"virtual networks per region", borrowNetwork},
	"ResourceGroupQuotaExceeded":  {"resource groups per subscription", "or borrow a group with azure.resourceGroup"},
	"ResourceQuotaExceeded":       {name: "resources of one type per resource group"},
	"RoleAssignmentLimitExceeded": {name: "role assignments per subscription"},
}

// iamQuota finds the name that IAM gives a quota in its message.
var iamQuota = regexp.MustCompile(`Cannot exceed quota for (\w+)`)

// quotaOf reports whether an error is about a quota, and which. Azure has a code for each type of
// resource, and several for public addresses, so those go by their endings.
func quotaOf(code, text string) (quota, bool) {
	if match := iamQuota.FindStringSubmatch(text); match != nil && code == "LimitExceeded" {
		return quota{name: match[1] + " in IAM"}, true
	}
	if known, ok := quotas[code]; ok {
		return known, true
	}
	if strings.HasSuffix(code, "PublicIPCountLimitReached") {
		return quota{"public IP addresses per region", "set network.egress: None, " + borrowNetwork}, true
	}
	return quota{}, strings.HasSuffix(code, "CountLimitReached") || strings.HasSuffix(code, "QuotaExceeded")
}
