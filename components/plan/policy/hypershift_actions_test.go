package policy_test

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/test/iameval"
)

// HyperShift's own policies, in cmd/infra/aws/iam.go at 3ee9615, grant these too.
func TestOperatorsHaveWhatCurrentReleasesCall(t *testing.T) {
	t.Parallel()
	docs := operators(policy.HyperShift{})
	for suffix, actions := range map[string]string{
		"aws-ebs-csi-driver-controller": `ec2:DescribeAvailabilityZones ec2:DescribeInstanceTypes ec2:DescribeVolumeStatus
			ec2:EnableFastSnapshotRestores ec2:CopyVolumes ec2:LockSnapshot`,
		"cloud-controller": `elasticloadbalancing:DescribeTargetGroupAttributes elasticloadbalancing:ModifyTargetGroupAttributes
			elasticloadbalancing:SetSecurityGroups`,
		"node-pool": "ec2:DescribeInstanceTypes sqs:DeleteMessage sqs:ReceiveMessage",
	} {
		for action := range strings.FieldsSeq(actions) {
			if allowed, err := iameval.Allows(docs[suffix].JSON(), on(action, "*")); !allowed || err != nil {
				t.Errorf("%s may not call %s: %v", suffix, action, err)
			}
		}
	}
}
