package cloud_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/confine"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// account is the sandbox's own on AWS, so every test here would pass its checks if it were taken for AWS.
const account = "123456789012"

var (
	onAWS         = spec.Spec{AWS: &spec.AWS{Region: "us-east-1", Account: account}}
	inSecondBlock = spec.Spec{Azure: &spec.Azure{Location: "us-east-1", Subscription: account}}
	awsToken      = access.Grant{Role: access.Operator, Accounts: []string{account}}
)

// eachUnknown registers AWS alone, and checks each way in which a spec can fail to name a known cloud.
func eachUnknown(t *testing.T, check func(*testing.T, spec.Spec)) {
	cloud.RegisterOnly(t, aws.Cloud{})
	for name, s := range map[string]spec.Spec{
		"no block":     {},
		"unregistered": inSecondBlock,
		"two blocks":   {AWS: onAWS.AWS, Azure: inSecondBlock.Azure},
	} {
		t.Run(name, func(t *testing.T) { check(t, s) })
	}
}

func wantUnknownCloud(t *testing.T, err error) {
	t.Helper()
	failure, classified := errors.AsType[*cloud.Failure](err)
	if !classified || failure == nil || failure.Code != status.ReasonUnresolvable || !strings.Contains(failure.Message, "knows no cloud") {
		t.Errorf("got %v; want the failure of an unknown cloud", err)
	}
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want an error with %q", err, text)
	}
}

// anyCloud would open any access, and so shows whether shared code lets one through.
type anyCloud struct{ t *testing.T }

func (anyCloud) ConsistencyDelay() time.Duration { return 0 }

func (c anyCloud) Open(_ context.Context, access spec.Access) (inspect.Account, error) {
	c.t.Errorf("credentials were fetched for %+v", access)
	return nil, errors.New("opened")
}

func TestValidationRefusesAnUnknownCloud(t *testing.T) {
	cloud.RegisterOnly(t, aws.Cloud{})
	validate := func(s spec.Spec) spec.Faults { return cloud.Validate(spec.Cluster{Name: "a", Spec: s}) }
	if faults := validate(onAWS); len(faults) > 0 {
		t.Fatal(faults)
	}
	wantText(t, validate(spec.Spec{}), "spec.aws: is required")
	wantText(t, validate(inSecondBlock), `knows no cloud "azure"`)
	wantText(t, validate(spec.Spec{AWS: onAWS.AWS, Azure: inSecondBlock.Azure}), "a cluster is on one cloud")
	wantText(t, cloud.CheckUpdate("a", inSecondBlock, inSecondBlock), `knows no cloud "azure"`)
	wantText(t, cloud.CheckUpdate("a", spec.Spec{}, onAWS), "a cluster cannot move")
	wantText(t, cloud.CheckMerged(inSecondBlock, nil), `knows no cloud "azure"`)
}

func TestResolvingRefusesAnUnknownCloud(t *testing.T) {
	eachUnknown(t, func(t *testing.T, s spec.Spec) {
		in := cloud.Input{Name: "a", UID: "uid", Spec: s}
		_, err := cloud.Forecast(in)
		wantUnknownCloud(t, err)
		_, err = cloud.Resolve(in, cloud.Facts{Zones: []cloud.Zone{{Name: "us-east-1a", ID: "use1-az1"}}})
		wantUnknownCloud(t, err)
		// This result comes with no error, so it must be one that no program and no account takes.
		_, err = cloud.Named(cloud.ResolveIdentity(in).Platform())
		wantUnknownCloud(t, err)
	})
}

func TestTheInspectorRefusesAnUnknownCloud(t *testing.T) {
	eachUnknown(t, func(t *testing.T, s spec.Spec) {
		accounts := inspect.NewAccounts(anyCloud{t})
		_, err := inspect.Of(cloud.Of(s.Platform()))
		wantUnknownCloud(t, err)
		_, err = inspect.Gather(t.Context(), accounts, cloud.Input{Name: "a", Spec: s})
		wantUnknownCloud(t, err)

		stored := spec.Access{Platform: s.Platform(), Account: account, Region: "us-east-1"}
		_, failure := accounts.Open(t.Context(), spec.ForCluster, stored)
		wantUnknownCloud(t, failure)
		wantUnknownCloud(t, inspect.CheckNames(t.Context(), accounts, &spec.Resolved{Access: spec.Accesses{spec.ForCluster: stored}}, nil, nil))
		_, err = inspect.Clouds{spec.PlatformAWS: anyCloud{t}}.Open(t.Context(), stored)
		wantText(t, err, "there is no client for the cloud")
	})
	_, _, err := inspect.Find(t.Context(), nil, inspect.Create{Type: "other:index:Network"}, nil)
	wantText(t, err, "is not in the table of kinds")
}

func TestTheSandboxRefusesAnUnknownCloud(t *testing.T) {
	box, err := sandbox.Open(t.Context(), t.TempDir(), sims.All())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := box.Close(); err != nil {
			t.Error(err)
		}
	})
	for _, platform := range []string{"", "third", "AWS"} {
		_, err := box.Open(t.Context(), spec.Access{Platform: platform, Account: account, Region: "us-east-1"})
		wantText(t, err, "the sandbox does not simulate the cloud")
	}
}

func wantKeptOut(t *testing.T, grant access.Grant, s spec.Spec) {
	t.Helper()
	if confine.AllowsAccount(grant, s) {
		t.Error("the token reaches the cluster")
	}
	wantText(t, confine.Oversteps(grant, spec.Cluster{Name: "a", Spec: s}), "this token may not")
}

func TestAConfinedTokenIsKeptOutOfAnUnknownCloud(t *testing.T) {
	eachUnknown(t, func(t *testing.T, s spec.Spec) {
		wantKeptOut(t, awsToken, s)
		wantKeptOut(t, access.Grant{Role: access.Operator, Subscriptions: []string{account}}, s)
	})
}

// third is a careless new cloud. It lists no references, package access has no list for its accounts, and its
// accounts look like those of AWS. A spec has only the blocks of the real clouds, so it takes over the second.
type third struct {
	cloud.Cloud
	limit access.Limit
}

func (c third) Traits() cloud.Traits {
	return cloud.Traits{Platform: inSecondBlock.Platform(), Title: "Third", AccountLimit: c.limit}
}

func (c third) Accesses(s cloud.Spec) spec.Accesses {
	return spec.Accesses{spec.ForCluster: {Platform: s.Platform(), Account: s.Azure.Subscription}}
}

func TestATokenForOneAWSAccountIsKeptOutOfAThirdCloud(t *testing.T) {
	for name, limit := range map[string]access.Limit{"no limit": 0, "a limit that grants lack": 99} {
		t.Run(name, func(t *testing.T) {
			cloud.RegisterOnly(t, aws.Cloud{}, third{Cloud: cloud.Of("third"), limit: limit})
			wantKeptOut(t, awsToken, inSecondBlock)
			if faults := confine.Oversteps(awsToken, spec.Cluster{Name: "a", Spec: onAWS}); len(faults) > 0 {
				t.Errorf("the token is kept out of its own account: %v", faults)
			}
			if !confine.AllowsAccount(access.Grant{Role: access.Admin}, inSecondBlock) {
				t.Error("an admin is kept out too")
			}
		})
	}
}

func TestAPlatformIsRegisteredOnce(t *testing.T) {
	cloud.RegisterOnly(t, aws.Cloud{})
	defer func() {
		if cause := recover(); cause != "the platform aws is registered twice" {
			t.Errorf("got the panic %v", cause)
		}
	}()
	cloud.Register(aws.Cloud{})
}
