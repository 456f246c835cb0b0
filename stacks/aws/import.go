package aws

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

var _ inspect.Importer = Cloud{}

// Details are the reads that only an import needs.
type Details interface {
	// VPCDetails reads what a VPC has beside its subnets, its internet gateway and its endpoints.
	VPCDetails(ctx context.Context, vpcID string) (*VPCDetails, error)
	Role(ctx context.Context, name string) (*Role, error)
	// ProfileRole names the role in an instance profile. It is empty if there is no such profile, or the profile has no role.
	ProfileRole(ctx context.Context, profile string) (string, error)
	// RolePolicy is the JSON of an inline policy.
	RolePolicy(ctx context.Context, role, name string) (string, error)
}

// VPCDetails is how a VPC is wired.
type VPCDetails struct {
	Tables []RouteTable
	// NATs leaves out the gateways that have failed or are being deleted.
	NATs []NATGateway
	// Settings are what belongs to the VPC, and does not keep it from being deleted: its IPv6 ranges, DHCP options and
	// flow logs, and the hosted zones that serve it.
	Settings []inspect.Attachment
}

// RouteTable is one of a VPC's tables.
type RouteTable struct {
	ID   string
	Main bool
	// Edge is true if the table is associated with a gateway, and so routes what comes into the VPC.
	Edge    bool
	Subnets []string
	Routes  []Route
	Tags    map[string]string
}

// NATGateway is a NAT gateway. A private one has no Address.
type NATGateway struct {
	ID, SubnetID, Address string
	// FurtherAddresses are those beside the primary one.
	FurtherAddresses []string
	Tags             map[string]string
}

// Role is an IAM role. TrustPolicy is JSON.
type Role struct {
	Name, Path, Boundary, TrustPolicy string
	Tags                              map[string]string
}

// CheckImport implements inspect.Importer.
func (Cloud) CheckImport(request spec.ImportRequest) spec.Faults {
	var v cloud.Validator
	v.Match("network", request.Network, vpcID, "a VPC's ID such as vpc-0a1b2c3d")
	v.AtMost("roles", len(request.Roles), cloud.MaxItems)
	for i, role := range request.Roles[:min(len(request.Roles), cloud.MaxItems)] {
		at := fieldpath.Item("roles", i)
		if account := policy.AccountOf(role).ID; account != "" && account != request.Account {
			v.Add(at, "is in account %s, and berth adopts only in the cluster's; leave it out", account)
		} else {
			v.Match(at, roleNameIn(role), roleName, "a role's name or its ARN")
		}
	}
	v.Each("dnsZones", request.DNSZones, cloud.MaxItems, func(at, id string) {
		v.Match(at, strings.TrimPrefix(id, "/hostedzone/"), hostedZoneID, "a hosted zone's ID such as Z0123456789ABC")
	})
	return v.Faults
}

// profilePrefix begins an entry among a request's roles that stands for the role in an instance profile.
const profilePrefix = "instance-profile/"

// roleNameIn takes a role's name or its ARN. For a profile it gives the profile's name.
func roleNameIn(text string) string {
	text = strings.TrimPrefix(text, profilePrefix)
	if _, withPath, isARN := strings.Cut(text, ":role/"); isARN {
		return path.Base(withPath)
	}
	return text
}

// importer surveys one VPC.
type importer struct {
	*inspect.Survey
	account Account
	network *inspect.Network
	details *VPCDetails
}

// Import implements inspect.Importer.
func (Cloud) Import(ctx context.Context, survey *inspect.Survey) error {
	m := &importer{Survey: survey, account: survey.Account.(Account)} //nolint:forcetypeassert // A request has only an access to its own cloud.
	for _, step := range []func(context.Context) error{
		m.read, m.takeNetwork, m.takeEndpoints, m.takeClusterName, m.addFormerClusters, m.takeZones, m.takeRoles, m.leaveRest,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// controllers names those that make and delete resources by themselves, by how the keys of their tags begin.
var controllers = []struct{ typ, prefix, name string }{
	{TypeEndpoint, "GuardDutyManaged", "GuardDuty"},
	{TypeSecurityGroup, "GuardDutyManaged", "GuardDuty"},
	{TypeInstanceProfile, "karpenter.", "Karpenter"},
	{TypeInstanceProfile, "eks:", "EKS"},
}

// Free is Survey.Free, and also leaves what a controller owns. It notes a CloudFormation stack that holds the resource.
func (m *importer) Free(typ, id string, marks map[string]string) bool {
	for _, controller := range controllers {
		for key := range marks {
			if typ == controller.typ && strings.HasPrefix(key, controller.prefix) {
				m.Leave(typ, id, "%s %s is managed by %s", cloud.KindOf(typ).Noun, id, controller.name)
				return false
			}
		}
	}
	m.noteStack(marks)
	return m.Survey.Free(typ, id, marks)
}

func (m *importer) noteStack(marks map[string]string) {
	if stack := marks["aws:cloudformation:stack-name"]; stack != "" {
		m.Note("deleting the CloudFormation stack %s, as eksctl delete does, deletes adopted resources; give them DeletionPolicy: Retain there", stack)
	}
}

func (m *importer) vpcID() string { return m.Request.Network }

func (m *importer) failed(err error, doing string) error {
	return inspect.Failed(err, spec.PartNetwork, m.vpcID(), doing)
}

func (m *importer) read(ctx context.Context) (err error) {
	m.network, err = m.account.Network(ctx, m.vpcID())
	switch {
	case err != nil:
		return m.failed(err, "read "+m.vpcID())
	case m.network == nil || m.network.Owner != m.account.ID():
		return cloud.Unresolvable(spec.PartNetwork, "network", "account %s does not own %s; import it there, or borrow it with spec.network.id", m.account.ID(), m.vpcID())
	}
	m.details, err = m.account.VPCDetails(ctx, m.vpcID())
	if err != nil {
		return m.failed(err, "read the route tables and the gateways of "+m.vpcID())
	}
	return nil
}

// tagsOf reads the tags of a resource that was listed without them.
func (m *importer) tagsOf(ctx context.Context, typ, id string) (map[string]string, error) {
	found, err := m.account.Describe(ctx, cloud.Resource{Type: typ, ID: id})
	if err != nil {
		return nil, m.failed(err, "read "+cloud.KindOf(typ).Noun+" "+id)
	}
	return cloud.OrZero(found).Tags, nil
}

// takeClusterName has new subnets tagged for the Kubernetes cluster that the others are tagged for, if that is one cluster.
func (m *importer) takeClusterName(ctx context.Context) error {
	all, err := m.tagsOf(ctx, TypeVPC, m.vpcID())
	if err != nil {
		return err
	}
	m.noteStack(all)
	names := []string{all["alpha.eksctl.io/cluster-name"]}
	for _, subnet := range m.network.Subnets {
		if m.Adopts(subnet.ID) {
			all = tags.Merge(all, subnet.Tags)
		}
	}
	for key := range maps.Keys(all) {
		if name, found := strings.CutPrefix(key, tags.ClusterKey("")); found {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(cloud.Set(names), func(name string) bool { return name == "" })
	if len(names) == 1 && names[0] != cloud.Stored(m.Cluster.Name, m.Cluster.Spec).InfraID {
		_ = m.Try(func(s *spec.Spec) { s.Network.ClusterName = names[0] }) // A name that EKS would not take is no cluster's.
	}
	return nil
}

// addFormerClusters asks for the roles and the zones that the network's former cluster has left.
func (m *importer) addFormerClusters(ctx context.Context) error {
	from := m.Cluster.Spec.Adopted().From
	if from == "" {
		return nil
	}
	marked, err := m.account.Marked(ctx, inspect.Mark{UID: from, Exhaustive: true, Types: []string{TypeRole, TypeZone}})
	if err != nil {
		return m.failed(err, "look for the roles and zones of cluster "+from)
	}
	for _, found := range marked {
		if found.Type == TypeRole {
			m.Request.Roles = append(slices.Clip(m.Request.Roles), found.ID)
		} else if !slices.Contains(m.Request.DNSZones, found.ID) {
			m.Request.DNSZones = append(slices.Clip(m.Request.DNSZones), found.ID)
		}
	}
	return nil
}

// leaveRest lists all else that is in the VPC.
func (m *importer) leaveRest(ctx context.Context) error {
	for _, setting := range m.details.Settings {
		if !m.Adopts(setting.ID) {
			m.Leave(setting.Type, setting.ID, "%s %s stays as it is", setting.Noun, setting.Label)
		}
	}
	if err := m.LeaveDependents(ctx, cloud.Resource{Type: TypeVPC, ID: m.vpcID()}); err != nil {
		return err
	}
	return m.LeaveOccupants(ctx)
}
