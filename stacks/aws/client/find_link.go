package client

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/berth-infra/berth/components/plan/names"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// withBalancerTags returns nothing if any of the resources is gone.
func (a *account) withBalancerTags(ctx context.Context, arns ...string) ([]inspect.Candidate, error) {
	// A batch keeps each resource's tags apart, since its checks ask for them in different company.
	var found []inspect.Candidate
	var unknown []string
	for _, arn := range arns {
		if tags, known := inspect.Recall[map[string]string](ctx, a.key("tags", arn)); known {
			found = append(found, inspect.Candidate{ID: arn, Tags: tags})
		} else {
			unknown = append(unknown, arn)
		}
	}
	if len(unknown) == 0 {
		return found, nil
	}
	out, err := a.elb.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: unknown})
	if err != nil {
		return nil, classify(err, "LoadBalancerNotFound", "TargetGroupNotFound", "ListenerNotFound")
	}
	for _, description := range out.TagDescriptions {
		tags := map[string]string{}
		for _, tag := range description.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		arn := aws.ToString(description.ResourceArn)
		inspect.Keep(ctx, a.key("tags", arn), tags)
		found = append(found, inspect.Candidate{ID: arn, Tags: tags})
	}
	return found, nil
}

func (a *account) findLoadBalancer(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	balancer, err := a.loadBalancer(ctx, create.Inputs.Name)
	if balancer == nil {
		return nil, err
	}
	return a.withBalancerTags(ctx, aws.ToString(balancer.LoadBalancerArn))
}

func (a *account) findTargetGroup(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	out, err := a.elb.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{Names: []string{create.Inputs.Name}})
	if err != nil || len(out.TargetGroups) == 0 {
		return nil, classify(err, "TargetGroupNotFound")
	}
	return a.withBalancerTags(ctx, aws.ToString(out.TargetGroups[0].TargetGroupArn))
}

func (a *account) findListener(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	listeners, err := a.listenersOf(ctx, create.Inputs.LoadBalancerARN)
	for _, listener := range listeners {
		if aws.ToInt32(listener.Port) == create.Inputs.Port {
			return one(aws.ToString(listener.ListenerArn), nil), nil
		}
	}
	return nil, err
}

func (a *account) allZones(ctx context.Context) ([]inspect.Candidate, error) {
	pages := route53.NewListHostedZonesPaginator(a.route53, &route53.ListHostedZonesInput{})
	return all(ctx, pages, func(page *route53.ListHostedZonesOutput) (list []inspect.Candidate) {
		for _, zone := range page.HostedZones {
			if zone.Config != nil {
				list = append(list, inspect.Candidate{
					ID:      path.Base(aws.ToString(zone.Id)),
					Comment: aws.ToString(zone.Config.Comment),
				})
			}
		}
		return list
	})
}

// findZone lists the zones with the create's comment, and the zones that hold its name in its VPC. Elsewhere any
// number of private zones may share a name.
func (a *account) findZone(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	zones, err := a.allZones(ctx)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(zones, func(zone inspect.Candidate) bool {
		return zone.Comment != names.ZoneComment(create.UID, create.Name)
	})
	if create.Inputs.ZoneVPC() == "" {
		return found, nil
	}
	inVPC, err := a.zonesOf(ctx, create.Inputs.ZoneVPC())
	for _, zone := range inVPC {
		id := path.Base(aws.ToString(zone.HostedZoneId))
		listed := slices.ContainsFunc(found, func(other inspect.Candidate) bool { return other.ID == id })
		if domain(zone.Name) == create.Inputs.Name && !listed {
			found = append(found, inspect.Candidate{ID: id})
		}
	}
	return found, err
}

// zonesOf lists the private zones of any account that a VPC is associated with. The SDK has no paginator for this call.
func (a *account) zonesOf(ctx context.Context, vpcID string) ([]route53types.HostedZoneSummary, error) {
	in := &route53.ListHostedZonesByVPCInput{VPCId: &vpcID, VPCRegion: route53types.VPCRegion(a.region)}
	var zones []route53types.HostedZoneSummary
	for {
		page, err := a.route53.ListHostedZonesByVPC(ctx, in)
		if err != nil {
			return nil, classify(err)
		}
		zones = append(zones, page.HostedZoneSummaries...)
		if aws.ToString(page.NextToken) == "" {
			return zones, nil
		}
		in.NextToken = page.NextToken
	}
}

func (a *account) recordSets(ctx context.Context, zoneID string) ([]route53types.ResourceRecordSet, error) {
	return inspect.Shared(ctx, a.key("records", zoneID), func() ([]route53types.ResourceRecordSet, error) {
		pages := route53.NewListResourceRecordSetsPaginator(a.route53, &route53.ListResourceRecordSetsInput{HostedZoneId: &zoneID})
		return all(ctx, pages, func(page *route53.ListResourceRecordSetsOutput) []route53types.ResourceRecordSet {
			return page.ResourceRecordSets
		}, "NoSuchHostedZone")
	})
}

func (a *account) findRecord(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	in := create.Inputs
	records, err := a.recordSets(ctx, in.ZoneID)
	var found []inspect.Candidate
	for _, record := range records {
		// A CNAME can share its name with no record of any type.
		if domain(record.Name) != in.Name {
			continue
		}
		candidate := inspect.Candidate{ID: strings.Join([]string{in.ZoneID, in.Name, string(record.Type)}, "_")}
		if len(record.ResourceRecords) == 1 {
			candidate.Value = domain(record.ResourceRecords[0].Value)
		}
		found = append(found, candidate)
	}
	return found, err
}
