// Package names derives the logical and physical names of resources. Names are API: a change here
// renames or replaces resources in existing stacks.
package names

import (
	"crypto/md5" //nolint:gosec // Open Cluster Management fixes this hash; it protects nothing.
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// The type tokens of berth's components.
const (
	TypeCluster  = "berth:index:Cluster"
	TypeNetwork  = "berth:aws:Network"
	TypeZones    = "berth:aws:PrivateZones"
	TypeService  = "berth:aws:EndpointService"
	TypeEndpoint = "berth:aws:Endpoint"
	TypeTrust    = "berth:aws:Trust"
	TypeHub      = "berth:aws:HubAccess"

	TypeAzureNetwork  = "berth:azure:Network"
	TypeAzureZones    = "berth:azure:PrivateZones"
	TypeAzureService  = "berth:azure:PrivateLinkService"
	TypeAzureEndpoint = "berth:azure:Endpoint"
	TypeAzureTrust    = "berth:azure:Trust"
)

// Hash is a short, stable digest of parts.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// Physical joins parts into a cloud name of at most limit characters that ends in a hash of uid and
// the parts, so that neither two clusters nor two shortened names collide.
func Physical(limit int, uid string, parts ...string) string {
	hash := Hash(append([]string{uid}, parts...)...)
	stem := strings.Join(parts, "-")
	// AWS reserves these prefixes for load balancers and security groups.
	if strings.HasPrefix(stem, "internal-") || strings.HasPrefix(stem, "sg-") {
		stem = "b-" + stem
	}
	stem = stem[:min(len(stem), limit-len(hash)-1)]
	return strings.TrimRight(stem, "-") + "-" + hash
}

// Child is the logical name of a resource within the component of that name.
type Child string

// Of names a resource that nothing outside its component refers to.
func (c Child) Of(parts ...string) string { return string(c) + "-" + strings.Join(parts, "-") }

// VPC names the network itself.
func (c Child) VPC() string { return c.Of("vpc") }

// Subnet names the subnet with a layout's key.
func (c Child) Subnet(key string) string { return c.Of(key) }

// InternetGateway names a VPC's internet gateway.
func (c Child) InternetGateway() string { return c.Of("igw") }

// RouteTable names the table with a layout's key.
func (c Child) RouteTable(key string) string { return c.Of("routes", key) }

// Association names what ties the subnet with a layout's key to its table.
func (c Child) Association(key string) string { return c.Of("association", key) }

// AdoptedGroup names a security group that someone else made.
func (c Child) AdoptedGroup(id string) string { return c.Of("group", id) }

// NAT names a zone's NAT gateway.
func (c Child) NAT(zone string) string { return c.Of("nat", zone) }

// Address names the public address of a zone's NAT gateway.
func (c Child) Address(zone string) string { return c.Of("eip", zone) }

// StorageEndpoint names the S3 gateway endpoint.
func (c Child) StorageEndpoint() string { return c.Of("s3") }

// ServiceEndpoint names the interface endpoint for one of the cloud's own services.
func (c Child) ServiceEndpoint(key string) string { return c.Of("endpoint", key) }

// EndpointGroup names the security group of those endpoints.
func (c Child) EndpointGroup() string { return c.Of("endpoints") }

// Range names a VPC's secondary range.
func (c Child) Range(block string) string { return c.Of("range", block) }

// Transit names a VPC's attachment to a transit gateway.
func (c Child) Transit() string { return c.Of("transit") }

// FlowLog names a VPC's flow log.
func (c Child) FlowLog() string { return c.Of("flowlog") }

// DefaultRoute is the destination of a table's default route.
const DefaultRoute = "0.0.0.0/0"

// Route names a route by its table's key and its destination, so that a change of its target is an update.
func (c Child) Route(table, destination string) string {
	if destination == DefaultRoute {
		return c.Of("default", table)
	}
	return c.Of("route", table, destination)
}

// Pod names the Pod Identity association of a service account, which is written namespace/name.
func (c Child) Pod(account string) string { return c.Of("pod", account) }

// Zone names a private DNS zone by its purpose.
func (c Child) Zone(key string) string { return c.Of(key) }

// LoadBalancer names the load balancer behind an endpoint service.
func (c Child) LoadBalancer() string { return c.Of("nlb") }

// Service names an endpoint service.
func (c Child) Service() string { return c.Of("service") }

// Endpoint names an interface endpoint.
func (c Child) Endpoint() string { return c.Of("endpoint") }

// Role names an IAM role.
func (c Child) Role(key string) string { return c.Of("role", key) }

// Profile names a role's instance profile.
func (c Child) Profile(key string) string { return c.Of("profile", key) }

// InlinePolicy names a role's inline policy.
func (c Child) InlinePolicy(key string) string { return c.Of("policy", key) }

// Attachment names what attaches a managed policy to a role.
func (c Child) Attachment(key, policyARN string) string {
	return c.Of("attachment", key, Hash(policyARN))
}

// Provider names the OIDC provider of an issuer. Each issuer has its own name, so that on a change
// the new provider exists before the roles move and the old one goes only after.
func (c Child) Provider(issuerURL string) string { return c.Of("oidc", Hash(issuerURL)) }

// Group names an Azure resource group.
func (c Child) Group() string { return c.Of("group") }

// Gateway names the one NAT gateway of an Azure network.
func (c Child) Gateway() string { return c.Of("nat") }

// GatewayAddress names that gateway's public address.
func (c Child) GatewayAddress() string { return c.Of("ip") }

// NodeBalancer names the public load balancer of an Azure cluster's nodes.
func (c Child) NodeBalancer() string { return c.Of("lb") }

// NodeBalancerAddress names that load balancer's public address.
func (c Child) NodeBalancerAddress() string { return c.Of("lb", "ip") }

// NATSubnet names the subnet from which a Private Link service takes its addresses.
func (c Child) NATSubnet() string { return c.Of("subnet") }

// Credential names an Azure identity's federated credential for a service account. hashedIssuer is empty for the one
// issuer whose credentials have plain names.
func (c Child) Credential(role, account, hashedIssuer string) string {
	if hashedIssuer == "" {
		return c.Of("credential", role+"/"+account)
	}
	return c.Of("credential", role+"/"+account+"/"+Hash(hashedIssuer))
}

// Assignment names what gives an Azure identity a role, by the whole ID of the role's definition, on a scope.
func (c Child) Assignment(identity, definition, scope string) string {
	return c.Of("assignment", identity, Hash(strings.ToLower(definition+" "+scope)))
}

// AzureDelegation is the name that berth gives a subnet's delegation, and by which it tells its own from others'.
const AzureDelegation = "berth"

// Record names a DNS record. It leaves out the component's name, so that a record can move to another
// endpoint in place, and has no asterisk, which Pulumi's --target would read as a pattern.
func Record(domain string) string { return "record-" + strings.ReplaceAll(domain, "*", "_any") }

// Azure is the name of a resource on Azure. The tightest limit among berth's kinds is 64 characters.
func Azure(uid string, parts ...string) string { return Physical(64, uid, parts...) }

// ZoneComment marks a hosted zone as a cluster's own. A zone cannot be tagged as it is created.
func ZoneComment(uid, logical string) string { return "berth " + uid + " " + logical }

// ReadZoneComment undoes ZoneComment. Both results are empty for any other comment.
func ReadZoneComment(comment string) (uid, logical string) {
	if words := strings.Split(comment, " "); len(words) == 3 && comment == ZoneComment(words[1], words[2]) {
		return words[1], words[2]
	}
	return "", ""
}

// HubSuffix is the suffix that an Open Cluster Management hub and its agent both derive for the
// roles of one registration.
func HubSuffix(hubAccount, hubCluster, managedAccount, managedCluster string) string {
	sum := md5.Sum([]byte(strings.Join([]string{hubAccount, hubCluster, managedAccount, managedCluster}, "#"))) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}
