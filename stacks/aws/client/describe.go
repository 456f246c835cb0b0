package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

type describer func(a *account, ctx context.Context, id string) (*inspect.Description, error)

// taggable says how to read and retag one kind, by the ID that the state has.
type taggable struct {
	describe describer
	tagger   func(a *account, id string) tagger
}

// taggables has one entry for each kind that takes tags. A test checks that none is missing.
var taggables = map[string]taggable{
	awscloud.TypeVPC:             {listed("vpc-id", (*account).vpcs), (*account).ec2Tagger},
	awscloud.TypeSubnet:          {listed("subnet-id", (*account).taggedSubnets), (*account).ec2Tagger},
	awscloud.TypeGateway:         {listed("internet-gateway-id", (*account).gateways), (*account).ec2Tagger},
	awscloud.TypeAddress:         {listed("allocation-id", (*account).addresses), (*account).ec2Tagger},
	awscloud.TypeRouteTable:      {listed("route-table-id", (*account).taggedRouteTables), (*account).ec2Tagger},
	awscloud.TypeEndpoint:        {listed("vpc-endpoint-id", (*account).endpoints), (*account).ec2Tagger},
	awscloud.TypeSecurityGroup:   {listed("group-id", (*account).groups), (*account).ec2Tagger},
	awscloud.TypeFlowLog:         {(*account).describeFlowLog, (*account).ec2Tagger},
	awscloud.TypeTransit:         {(*account).describeTransit, (*account).ec2Tagger},
	awscloud.TypeNAT:             {(*account).describeNAT, (*account).ec2Tagger},
	awscloud.TypeEndpointService: {(*account).describeService, (*account).ec2Tagger},
	awscloud.TypeLoadBalancer:    {(*account).describeLoadBalancer, (*account).balancingTagger},
	awscloud.TypeTargetGroup:     {(*account).describeBalancing, (*account).balancingTagger},
	awscloud.TypeListener:        {(*account).describeBalancing, (*account).balancingTagger},
	awscloud.TypeZone:            {(*account).describeZone, (*account).zoneTagger},
	awscloud.TypeOIDCProvider:    {(*account).describeProvider, (*account).providerTagger},
	awscloud.TypeRole:            {named((*account).findRole), (*account).roleTagger},
	awscloud.TypeInstanceProfile: {named((*account).findProfile), (*account).profileTagger},
	awscloud.TypePodIdentity:     {(*account).describePodIdentity, (*account).podIdentityTagger},
	awscloud.TypeAccessEntry:     {(*account).describeAccessEntry, (*account).accessEntryTagger},
}

func (a *account) Describe(ctx context.Context, resource cloud.Resource) (*inspect.Description, error) {
	kind, ok := taggables[resource.Type]
	if !ok {
		return nil, fmt.Errorf("no way to describe a %s", resource.Type)
	}
	return kind.describe(a, ctx, resource.ID)
}

// tagsOf describes the candidate with an ID, if there is one.
func tagsOf(candidates []inspect.Candidate, id string) *inspect.Description {
	for _, candidate := range candidates {
		if candidate.ID == id {
			return &inspect.Description{Tags: candidate.Tags}
		}
	}
	return nil
}

// listed asks EC2 through a filter, for which something that does not exist is no error.
func listed(idFilter string, list ec2Lister) describer {
	return func(a *account, ctx context.Context, id string) (*inspect.Description, error) {
		candidates, err := list(a, ctx, filter(idFilter, id))
		return tagsOf(candidates, id), err
	}
}

// named serves the kinds whose ID is their name.
func named(find finder) describer {
	return func(a *account, ctx context.Context, id string) (*inspect.Description, error) {
		candidates, err := find(a, ctx, awscloud.Create{Inputs: awscloud.Inputs{Name: id}})
		return tagsOf(candidates, id), err
	}
}

func healthOf[State ~string](state State) inspect.Health {
	switch strings.ToLower(string(state)) {
	case "failed":
		return inspect.Broken
	case "pending", "provisioning", "deleting":
		return inspect.Busy
	}
	return inspect.Sound
}

func (a *account) describeNAT(ctx context.Context, id string) (*inspect.Description, error) {
	nat, err := natList.one(ctx, a, id)
	if nat == nil || gone(nat.State) {
		return nil, err
	}
	return &inspect.Description{Tags: ec2Tags(nat.Tags), Health: healthOf(nat.State)}, nil
}

func (a *account) describeFlowLog(ctx context.Context, id string) (*inspect.Description, error) {
	log, err := flowLogList.one(ctx, a, id)
	if log == nil {
		return nil, err
	}
	return &inspect.Description{Tags: ec2Tags(log.Tags), Health: healthOf(aws.ToString(log.DeliverLogsStatus))}, nil
}

func (a *account) describeService(ctx context.Context, id string) (*inspect.Description, error) {
	service, err := serviceList.one(ctx, a, id)
	if service == nil || gone(service.ServiceState) {
		return nil, err
	}
	return &inspect.Description{Tags: ec2Tags(service.Tags), Health: healthOf(service.ServiceState)}, nil
}

func (a *account) describeLoadBalancer(ctx context.Context, arn string) (*inspect.Description, error) {
	balancer, err := a.loadBalancer(ctx, arn)
	if balancer == nil {
		return nil, err
	}
	description, err := a.describeBalancing(ctx, arn)
	if description != nil && balancer.State != nil {
		description.Health = healthOf(balancer.State.Code)
	}
	return description, err
}

func (a *account) describeBalancing(ctx context.Context, arn string) (*inspect.Description, error) {
	candidates, err := a.withBalancerTags(ctx, arn)
	return tagsOf(candidates, arn), err
}

// zoneTags is nil for a zone that is gone.
func (a *account) zoneTags(ctx context.Context, id string) (map[string]string, error) {
	return inspect.Shared(ctx, a.key("zone's tags", id), func() (map[string]string, error) {
		out, err := a.route53.ListTagsForResource(ctx, &route53.ListTagsForResourceInput{
			ResourceId:   &id,
			ResourceType: route53types.TagResourceTypeHostedzone,
		})
		if err != nil {
			return nil, classify(err, "NoSuchHostedZone")
		}
		tags := map[string]string{}
		for _, tag := range out.ResourceTagSet.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		return tags, nil
	})
}

func (a *account) describeZone(ctx context.Context, id string) (*inspect.Description, error) {
	tags, err := a.zoneTags(ctx, id)
	if tags == nil {
		return nil, err
	}
	zone, err := a.hostedZone(ctx, id)
	if zone == nil {
		return nil, err
	}
	associations := &spec.ZoneAssociations{Name: domain(zone.HostedZone.Name)}
	for _, vpc := range zone.VPCs {
		associations.VPCs = append(associations.VPCs, spec.ZoneVPC{ID: aws.ToString(vpc.VPCId), Region: string(vpc.VPCRegion)})
	}
	return &inspect.Description{Tags: tags, Zone: associations}, nil
}

func (a *account) describeProvider(ctx context.Context, arn string) (*inspect.Description, error) {
	out, err := a.provider(ctx, arn)
	if out == nil {
		return nil, err
	}
	return &inspect.Description{Tags: iamTags(out.Tags)}, nil
}

// describeAccessEntry takes the provider's ID: the cluster's name and the principal, joined by a colon.
func (a *account) describeAccessEntry(ctx context.Context, id string) (*inspect.Description, error) {
	cluster, principal, _ := strings.Cut(id, ":")
	candidates, err := a.findAccessEntry(ctx, awscloud.Create{Inputs: awscloud.Inputs{ClusterName: cluster, PrincipalARN: principal}})
	return tagsOf(candidates, id), err
}
