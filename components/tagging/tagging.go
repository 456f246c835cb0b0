// Package tagging puts one set of tags on every taggable resource beneath a Pulumi resource or stack.
// It sets them on each resource rather than through a provider's default tags, whose changes the AWS
// provider does not always notice.
package tagging

import (
	"maps"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/tags"
)

// Policy says which tags resources get. The zero value changes nothing.
type Policy struct {
	// Tags go on every resource, as far as its kind has room. A resource's own tags win over them.
	Tags map[string]string
	// Owner, if set, adds the ownership tags, which name it and the resource's logical name.
	Owner string
	// Keep holds, by logical name, the tags that others put on a resource and that must stay, with their
	// current values. They are declared like any other, since the providers remove a tag that is only ignored.
	Keep map[string]map[string]string
	// Own holds, by logical name, tags that take the place of a resource's own. It is for adopted resources, which keep
	// the names and the roles that their tags gave them.
	Own map[string]map[string]string
}

// Option applies the policy to a resource and all that is beneath it.
func (p Policy) Option() pulumi.ResourceOption {
	return pulumi.Transformations([]pulumi.ResourceTransformation{p.Transform})
}

// Transform is a pulumi.ResourceTransformation. It applies to any resource whose arguments have a
// field Tags that takes a map of strings.
func (p Policy) Transform(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	props := reflect.ValueOf(args.Props)
	if props.Kind() != reflect.Pointer || props.IsNil() || props.Elem().Kind() != reflect.Struct {
		return nil
	}
	// The caller's arguments may be shared between resources, so the change is made to a copy.
	changed := reflect.New(props.Elem().Type())
	changed.Elem().Set(props.Elem())
	field := changed.Elem().FieldByName("Tags")
	if !field.IsValid() || field.Type() != reflect.TypeFor[pulumi.StringMapInput]() {
		return nil
	}
	own, _ := field.Interface().(pulumi.StringMapInput)
	if own == nil {
		own = pulumi.StringMap{}
	}
	field.Set(reflect.ValueOf(own.ToStringMapOutput().ApplyT(func(own map[string]string) map[string]string {
		fitted, _ := p.For(args.Type, args.Name, own)
		return fitted
	})))
	input, _ := changed.Interface().(pulumi.Input) // It has the type of args.Props.
	return &pulumi.ResourceTransformationResult{Props: input, Opts: args.Opts}
}

// For returns the tags of one resource, and the keys for which its kind has no room.
func (p Policy) For(typ, name string, own map[string]string) (fitted map[string]string, leftOff []string) {
	if replaced, ok := p.Own[name]; ok {
		own = replaced
	}
	first := tags.Merge(own)
	if p.Owner != "" {
		maps.Copy(first, map[string]string{tags.KeyUID: p.Owner, tags.KeyResource: name})
	}
	fitted, leftOff = tags.FitType(typ, first, p.Tags)
	return tags.Merge(p.Keep[name], fitted), leftOff
}
