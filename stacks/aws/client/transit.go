package client

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// liveAttachments leaves out the attachments that the provider takes for gone.
func (a *account) liveAttachments(ctx context.Context, filters []types.Filter) ([]types.TransitGatewayVpcAttachment, error) {
	attachments, err := transitList.read(ctx, a, filters)
	return slices.DeleteFunc(attachments, func(t types.TransitGatewayVpcAttachment) bool { return awscloud.TransitEnded(string(t.State)) }), err
}

func (a *account) transits(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	attachments, err := a.liveAttachments(ctx, filters)
	return describedWithState(attachments, func(t types.TransitGatewayVpcAttachment) (*string, []types.Tag, types.TransitGatewayAttachmentState) {
		return t.TransitGatewayAttachmentId, t.Tags, t.State
	}), err
}

// findTransit lists whoever's attachment it is, since a VPC has at most one to a gateway.
func (a *account) findTransit(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	return a.transits(ctx, slices.Concat(filter("transit-gateway-id", create.Inputs.TransitGatewayID), filter("vpc-id", create.Inputs.VPCID)))
}

func (a *account) describeTransit(ctx context.Context, id string) (*inspect.Description, error) {
	found, err := a.liveAttachments(ctx, filter("transit-gateway-attachment-id", id))
	if len(found) == 0 {
		return nil, err
	}
	return &inspect.Description{Tags: ec2Tags(found[0].Tags), Health: awscloud.TransitHealth(string(found[0].State))}, nil
}

// routesThroughTransit lists the routes of an attachment's VPC to its gateway. EC2 deletes the attachment all the
// same, and the routes then drop their traffic.
func (a *account) routesThroughTransit(ctx context.Context, id string) ([]inspect.Attachment, error) {
	found, err := a.liveAttachments(ctx, filter("transit-gateway-attachment-id", id))
	if len(found) == 0 {
		return nil, err
	}
	gatewayID := aws.ToString(found[0].TransitGatewayId)
	return a.routes(ctx, filter("vpc-id", aws.ToString(found[0].VpcId)), func(r awscloud.Route) bool { return r.Target == gatewayID })
}
