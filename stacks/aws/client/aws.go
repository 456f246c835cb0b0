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

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cloud is AWS.
type Cloud struct{}

// ConsistencyDelay allows for EC2 and IAM, which are eventually consistent and promise no bound.
func (Cloud) ConsistencyDelay() time.Duration { return 15 * time.Second }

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
	cfg.APIOptions = append(cfg.APIOptions, paced(access))
	if access.RoleARN != "" {
		cfg.Credentials = assumeRole(cfg, access)
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, classify(err)
	}
	return &account{
		id:      aws.ToString(caller.Account),
		region:  access.Region,
		ec2:     ec2.NewFromConfig(cfg),
		elb:     elb.NewFromConfig(cfg),
		iam:     iam.NewFromConfig(cfg),
		eks:     eks.NewFromConfig(cfg),
		route53: route53.NewFromConfig(cfg),
	}, nil
}

// assumeRole returns credentials that assume the role of an access at their first use.
func assumeRole(cfg aws.Config, access spec.Access) aws.CredentialsProvider {
	provider := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), access.RoleARN, func(options *stscreds.AssumeRoleOptions) {
		options.RoleSessionName = awscloud.SessionName
		if access.ExternalID != "" {
			options.ExternalID = &access.ExternalID
		}
	})
	return aws.NewCredentialsCache(provider)
}

const loginRemedy = "the AWS profile gets its credentials from aws login, which Pulumi's AWS plugin " + awscloud.PluginVersion + " cannot read; " +
	`set AWS_PROFILE to another profile that has "credential_process = aws configure export-credentials --profile NAME --format process"`

// fromLogin reports whether credentials rest on a session of aws login.
// The plugin's SDK would skip such a session, and fail or else take the host's own role.
func fromLogin(credentials aws.CredentialsProvider) bool {
	chain, ok := credentials.(aws.CredentialProviderSource)
	return ok && slices.Contains(chain.ProviderSources(), aws.CredentialSourceLogin)
}

// sourceFromLogin reports whether a profile failed to load because its source_profile uses aws login,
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
