package tagging_test

import (
	"errors"
	"reflect"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/tagging"
)

// These have the shape of a generated SDK's arguments.
type (
	taggable struct {
		Tags pulumi.StringMapInput
	}
	listTagged struct {
		Tags pulumi.StringArrayInput
	}
)

func (taggable) ElementType() reflect.Type {
	return reflect.TypeFor[struct {
		Tags map[string]string `pulumi:"tags"`
	}]()
}

func (listTagged) ElementType() reflect.Type {
	return reflect.TypeFor[struct {
		Tags []string `pulumi:"tags"`
	}]()
}

type seen struct {
	Tags    any
	Ignored []string
}

type recorder struct {
	mu   sync.Mutex
	seen map[string]seen
}

func (*recorder) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return nil, errors.ErrUnsupported
}

func (r *recorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[args.Name] = seen{args.Inputs.Mappable()["tags"], args.RegisterRPC.GetIgnoreChanges()}
	return args.Name, args.Inputs, nil
}

func TestPolicyTransformsAnyonesResources(t *testing.T) {
	t.Parallel()
	policy := tagging.Policy{
		Tags: map[string]string{"team": "policy"}, Owner: "uid",
		Keep: map[string]map[string]string{"first": {"karpenter.sh/discovery": "theirs", "team": "theirs", "own": "theirs"}},
	}
	r := &recorder{seen: map[string]seen{}}
	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		var parent struct{ pulumi.ResourceState }
		err := ctx.RegisterComponentResource("other:index:Parent", "parent", &parent, policy.Option())
		reused := &taggable{Tags: pulumi.StringMap{"own": pulumi.String("1")}}
		for name, args := range map[string]pulumi.Input{
			"first": reused, "second": reused, "bare": &taggable{}, "list": &listTagged{Tags: pulumi.ToStringArray([]string{"a"})},
			"late": &taggable{Tags: pulumi.ToStringMap(map[string]string{"team": "own"}).ToStringMapOutput()},
		} {
			err = errors.Join(err, ctx.RegisterResource("other:index:Thing", name, args, &struct{ pulumi.CustomResourceState }{}, pulumi.Parent(&parent)))
		}
		return errors.Join(err, ctx.RegisterResource("other:index:Thing", "outside", reused, &struct{ pulumi.CustomResourceState }{}))
	}, pulumi.WithMocks("project", "stack", r))

	type set = map[string]any
	want := map[string]seen{
		"parent":  {},
		"first":   {Tags: set{"own": "1", "team": "policy", "berth-uid": "uid", "berth-resource": "first", "karpenter.sh/discovery": "theirs"}},
		"second":  {Tags: set{"own": "1", "team": "policy", "berth-uid": "uid", "berth-resource": "second"}},
		"bare":    {Tags: set{"team": "policy", "berth-uid": "uid", "berth-resource": "bare"}},
		"late":    {Tags: set{"team": "own", "berth-uid": "uid", "berth-resource": "late"}},
		"list":    {Tags: []any{"a"}},
		"outside": {Tags: set{"own": "1"}},
	}
	if diff := cmp.Diff(want, r.seen); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
}
