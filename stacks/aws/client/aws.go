// Package client is package inspect over the AWS SDK, with the server's ambient credentials.
package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cloud is AWS.
type Cloud struct{}

// Settle allows for EC2 and IAM, which are eventually consistent and promise no bound.
func (Cloud) Settle() time.Duration { return 15 * time.Second }

// Open loads the ambient credentials anew, and assumes the role if there is one.
func (Cloud) Open(ctx context.Context, access spec.Access) (inspect.Account, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(access.Region), config.WithRetryer(newRetryer))
	if fromLogin(cfg.Credentials) || sourceFromLogin(ctx, err) {
		return nil, &cloud.Failure{Code: status.CodeNoCredentials, Part: spec.PartNetwork, Message: loginRemedy}
	}
	if err == nil {
		_, err = cfg.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil, &inspect.Error{Code: status.CodeNoCredentials, Err: err}
	}
	if access.RoleARN != "" {
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), access.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = awscloud.SessionName
			if access.ExternalID != "" {
				o.ExternalID = &access.ExternalID
			}
		}))
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, classify(err)
	}
	return &account{
		id: aws.ToString(caller.Account), region: access.Region,
		ec2: ec2.NewFromConfig(cfg), elb: elb.NewFromConfig(cfg), iam: iam.NewFromConfig(cfg),
		eks: eks.NewFromConfig(cfg), route53: route53.NewFromConfig(cfg),
	}, nil
}

const loginRemedy = "the AWS profile gets its credentials from aws login, which Pulumi's AWS plugin " + awscloud.PluginVersion + " cannot read; " +
	`set AWS_PROFILE to another profile that has "credential_process = aws configure export-credentials --profile NAME --format process"`

// fromLogin reports whether credentials rest on a session of aws login.
// The plugin's SDK would pass over such a session, and fail or else take the host's own role.
func fromLogin(credentials aws.CredentialsProvider) bool {
	chain, ok := credentials.(aws.CredentialProviderSource)
	return ok && slices.Contains(chain.ProviderSources(), aws.CredentialSourceLogin)
}

// sourceFromLogin reports whether a profile failed to load because its source_profile is one of aws login,
// which berth's own SDK does not follow either.
func sourceFromLogin(ctx context.Context, loadErr error) bool {
	link, ok := errors.AsType[config.SharedConfigAssumeRoleError](loadErr)
	if !ok {
		return false
	}
	source, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(link.Profile))
	return err == nil && fromLogin(source.Credentials)
}

var _ awscloud.Account = (*account)(nil)

type account struct {
	id, region string
	ec2        *ec2.Client
	elb        *elb.Client
	iam        *iam.Client
	eks        *eks.Client
	route53    *route53.Client
}

func (a *account) ID() string { return a.id }

// classify gives an error its code. The codes in absent mean that there is nothing, which is no error.
func classify(err error, absent ...string) error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	switch {
	case !ok:
		return err
	case slices.Contains(absent, refusal.ErrorCode()):
		return nil
	}
	return &inspect.Error{Code: refusal.ErrorCode(), Err: err}
}

type pager[Page, Options any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*Options)) (Page, error)
}

// all collects the items of every page.
func all[Page, Options, Item any](ctx context.Context, pages pager[Page, Options], items func(Page) []Item, absent ...string) ([]Item, error) {
	var list []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, classify(err, absent...)
		}
		list = append(list, items(page)...)
	}
	return list, nil
}
