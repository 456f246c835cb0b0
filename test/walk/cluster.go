// Package walk takes one cluster through a seeded random sequence of changes, faults and others' writes, and
// checks each of berth's claims against the cloud. It works out what the cloud should hold by itself, from the
// documented behaviour, and never asks berth's resolver.
package walk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// Platform is the cloud that a cluster is on.
type Platform string

// The platforms.
const (
	AWS   Platform = "aws"
	Azure Platform = "azure"
)

// Name is the name of the cluster.
const Name = "walk"

const (
	account      = "123456789012"
	subscription = "00000000-0000-0000-0000-000000000001"
	issuer       = "oidc.example.com/walk"
	service      = "private-router"
	link         = "link-" + service
	boundary     = "arn:aws:iam::aws:policy/PowerUserAccess"
	// theirSecurityGroup is the one that a cluster on Azure may borrow.
	theirSecurityGroup = theirGroup + "networkSecurityGroups/" + theirs
)

// The values that a walk chooses among.
var (
	serviceAccounts = []string{"velero/server", "velero/agent", "velero/restore"}
	inlineActions   = []string{"s3:GetObject", "s3:PutObject"}
	grants          = map[Platform][]string{
		AWS:   {"arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess", "arn:aws:iam::aws:policy/AmazonEC2ReadOnlyAccess"},
		Azure: {"acdd72a7-3385-48ef-bd42-f606fba81ae7", "b24988ac-6180-42a0-ab88-20f7382dd24c"},
	}
	// blocks are those of the first and of the second subnet. Two of each overlap, and berth chooses none by itself.
	blocks = [2][]string{
		{"10.0.128.0/24", "10.0.128.0/23", "10.0.160.0/24"},
		{"10.0.144.0/24", "10.0.144.0/23", "10.0.176.0/24"},
	}
	principals = map[Platform][]string{
		AWS:   {"arn:aws:iam::444444444444:root", "arn:aws:iam::555555555555:root"},
		Azure: {"00000000-0000-0000-0000-000000000004", "00000000-0000-0000-0000-000000000005"},
	}
)

// Cluster is a private cluster with an issuer and one service, by the parts of its spec that a walk changes.
type Cluster struct {
	Platform Platform
	Tags     map[string]string
	// ServiceAccounts, Grants and InlineAction belong to the role backups. A grant is a managed policy or, on
	// Azure, a role to assign. InlineAction applies only on AWS.
	ServiceAccounts, Grants []string
	InlineAction            string
	// SecondRole adds the role logs, which with RenamedRole is called audit.
	SecondRole, RenamedRole bool
	// Bounded gives the roles a permissions boundary. It applies only on AWS.
	Bounded    bool
	Principals []string
	Port       int
	Egress     bool
	// Wide adds a second zone or, on Azure, a second subnet.
	Wide bool
	// Blocks are the cidr of the first and of the second private subnet. An empty one is left to berth.
	Blocks      [2]string
	RenamedZone bool
	// BorrowsSecurityGroup applies only on Azure.
	BorrowsSecurityGroup bool

	policies Policies
}

// Policies are the parts of a cluster that concern only berth.
type Policies struct {
	Paused, RepairsDrift, Protected bool
	Label                           string
}

// Smallest is the smallest cluster that has a NAT gateway, a role with a grant, and a private link.
func Smallest(platform Platform) Cluster {
	return Cluster{
		Platform: platform, Tags: map[string]string{"team": "payments"}, Port: 443, Egress: true,
		ServiceAccounts: serviceAccounts[:2], Grants: grants[platform][:1], InlineAction: inlineActions[0],
	}
}

type role struct {
	name                    string
	serviceAccounts, grants []string
	inlineAction            string
}

func (c Cluster) roles() []role {
	roles := []role{{"backups", c.ServiceAccounts, c.Grants, c.InlineAction}}
	if c.SecondRole {
		roles = append(roles, role{name: c.secondRole(), serviceAccounts: []string{"logging/collector"}, grants: grants[c.Platform][:1]})
	}
	return roles
}

func (c Cluster) secondRole() string {
	if c.RenamedRole {
		return "audit"
	}
	return "logs"
}

func (c Cluster) zone() string {
	if c.RenamedZone {
		return Name + ".internal.example.com"
	}
	return Name + ".hypershift.local"
}

// subnetLabel names the private subnet of one of the places.
func subnetLabel(platform Platform, place string) string {
	if platform == Azure {
		return "subnet " + place
	}
	return "network-private-" + place
}

// places are the cluster's zones or, on Azure, the names of its subnets.
func (c Cluster) places() []string {
	places := []string{"us-east-1a", "us-east-1b"}
	if c.Platform == Azure {
		places = []string{"main", "spare"}
	}
	if c.Wide {
		return places
	}
	return places[:1]
}

type object = map[string]any

// document is the cluster as a user would send it.
func (c Cluster) document() []byte {
	identity := object{"issuerUrl": "https://" + issuer, "roles": c.roleDocuments()}
	if c.Bounded {
		identity["permissionsBoundary"] = boundary
	}
	body := object{
		"tags": c.Tags, "network": c.network(), "endpointAccess": spec.Private, "identity": identity,
		"privateLink": spec.PrivateLink{AllowedPrincipals: c.Principals, Services: []spec.Service{{Name: service, Port: c.Port, Records: []string{"api"}}}},
		"paused":      c.policies.Paused, "deletionProtection": c.policies.Protected,
	}
	if c.policies.RepairsDrift {
		body["driftPolicy"] = spec.DriftRepair
	}
	if c.RenamedZone {
		body["dns"] = object{"localZone": c.zone()}
	}
	if c.Platform == AWS {
		body["aws"] = object{"region": "us-east-1", "account": account}
	} else {
		body["azure"] = object{"location": "eastus", "subscription": subscription}
	}
	return encode(object{"name": Name, "labels": object{"round": cmp.Or(c.policies.Label, "first")}, "spec": body})
}

func (c Cluster) network() spec.Network {
	network := spec.Network{Egress: topology.None}
	if c.Egress {
		network.Egress = topology.Single
	}
	if c.BorrowsSecurityGroup {
		network.SecurityGroupID = theirSecurityGroup
	}
	for i, place := range c.places() {
		switch {
		case c.Platform == Azure:
			network.WorkerSubnets = append(network.WorkerSubnets, topology.Entry{Name: place, CIDR: c.Blocks[i]})
		case c.Blocks != [2]string{}:
			// The name of a zone's default subnet stands for that subnet.
			network.WorkerSubnets = append(network.WorkerSubnets, topology.Entry{Name: Name + "-private-" + place, Zone: place, CIDR: c.Blocks[i]})
		}
	}
	if c.Platform == Azure {
		network.ControlPlaneSubnets = network.WorkerSubnets[:1]
	} else {
		network.Zones = c.places()
	}
	return network
}

func (c Cluster) roleDocuments() []object {
	var documents []object
	for _, r := range c.roles() {
		document := object{"name": r.name, "serviceAccounts": r.serviceAccounts}
		documents = append(documents, document)
		if c.Platform == Azure {
			assignments := []object{}
			for _, grant := range r.grants {
				assignments = append(assignments, object{"roleDefinitionId": grant})
			}
			document["assignments"] = assignments
			continue
		}
		document["policyArns"] = append([]string{}, r.grants...)
		if r.inlineAction != "" {
			document["policy"] = object{"Version": "2012-10-17", "Statement": []object{{"Effect": "Allow", "Action": r.inlineAction, "Resource": "*"}}}
		}
	}
	return documents
}

// loses reports whether going from c to next needs consent for something other than a subnet's block. Only the
// cloud knows a block that was left to berth.
func (c Cluster) loses(next Cluster) bool {
	return c.SecondRole && (!next.SecondRole || c.RenamedRole != next.RenamedRole) ||
		c.Egress && !next.Egress ||
		c.Wide && !next.Wide ||
		c.Bounded && !next.Bounded ||
		c.RenamedZone != next.RenamedZone ||
		!c.BorrowsSecurityGroup && next.BorrowsSecurityGroup ||
		c.Platform == AWS && c.Port != next.Port
}

func (c Cluster) same(other Cluster) bool { return bytes.Equal(c.document(), other.document()) }

func (c Cluster) sameButForTags(other Cluster) bool {
	c.Tags = other.Tags
	return c.same(other)
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // This package encodes only plain data.
	}
	return data
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
