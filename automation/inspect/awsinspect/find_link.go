package awsinspect

import (
	"context"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/components/plan/names"
)

func (a *account) withBalancerTags(ctx context.Context, arn *string) ([]inspect.Candidate, error) {
	out, err := a.elb.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: []string{*arn}})
	if err != nil {
		return nil, classify(err, "LoadBalancerNotFound", "TargetGroupNotFound", "ListenerNotFound")
	}
	tags := map[string]string{}
	for _, description := range out.TagDescriptions {
		for _, tag := range description.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return one(*arn, tags), nil
}

func (a *account) findLoadBalancer(ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
	balancer, err := a.loadBalancer(ctx, c.Inputs.Name)
	if balancer == nil {
		return nil, err
	}
	return a.withBalancerTags(ctx, balancer.LoadBalancerArn)
}

func (a *account) findTargetGroup(ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
	out, err := a.elb.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{Names: []string{c.Inputs.Name}})
	if err != nil || len(out.TargetGroups) == 0 {
		return nil, classify(err, "TargetGroupNotFound")
	}
	return a.withBalancerTags(ctx, out.TargetGroups[0].TargetGroupArn)
}

func (a *account) findListener(ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
	listeners, err := all(ctx, elb.NewDescribeListenersPaginator(a.elb, &elb.DescribeListenersInput{LoadBalancerArn: &c.Inputs.LoadBalancerARN}),
		func(page *elb.DescribeListenersOutput) []elbtypes.Listener { return page.Listeners }, "LoadBalancerNotFound")
	for _, listener := range listeners {
		if aws.ToInt32(listener.Port) == c.Inputs.Port {
			return one(aws.ToString(listener.ListenerArn), nil), nil
		}
	}
	return nil, err
}

// findZone lists our zones only: any number of private zones may share a name.
func (a *account) findZone(ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
	zones, err := all(ctx, route53.NewListHostedZonesPaginator(a.route53, &route53.ListHostedZonesInput{}),
		func(page *route53.ListHostedZonesOutput) []route53types.HostedZone { return page.HostedZones })
	var found []inspect.Candidate
	for _, zone := range zones {
		if zone.Config != nil && aws.ToString(zone.Config.Comment) == names.ZoneComment(c.UID, c.Name) {
			found = append(found, inspect.Candidate{ID: path.Base(aws.ToString(zone.Id)), Comment: *zone.Config.Comment})
		}
	}
	return found, err
}

func (a *account) findRecord(ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
	in := c.Inputs
	records, err := all(ctx, route53.NewListResourceRecordSetsPaginator(a.route53, &route53.ListResourceRecordSetsInput{HostedZoneId: &in.ZoneID}),
		func(page *route53.ListResourceRecordSetsOutput) []route53types.ResourceRecordSet {
			return page.ResourceRecordSets
		}, "NoSuchHostedZone")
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
