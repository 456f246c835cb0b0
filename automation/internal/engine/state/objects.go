package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/stacks/cloud"
)

// manifest has the fields that the second stack's program sets, on any of its kinds.
type manifest struct {
	APIVersion, Kind string
	Metadata         struct {
		Name, Namespace, UID string
		Annotations          map[string]string
	}
	Data     map[string]string
	RoleRef  struct{ Name string }
	Subjects []struct{ Name string }
	Spec     struct {
		AdditionalResourceTags []struct{ Key, Value string }
	}
}

// Objects returns the Kubernetes objects in the second stack's state, as the program was given them.
func (s *State) Objects() []cloud.Object {
	contexts := map[resource.URN]string{}
	var objects []cloud.Object
	for _, r := range s.deployment.Resources {
		switch {
		case r.Type == "pulumi:providers:kubernetes":
			contexts[r.URN], _ = r.Inputs["context"].(string) // A provider comes before its resources.
		case isCloud(r):
			objects = append(objects, objectOf(r, contexts[providerURN(r.Provider)]))
		}
	}
	return objects
}

func objectOf(r apitype.ResourceV3, context string) cloud.Object {
	var given, live manifest
	cloud.Reshape(r.Inputs, &given)
	cloud.Reshape(r.Outputs, &live)
	o := cloud.Object{
		Context:     context,
		Ref:         cloud.Ref{APIVersion: given.APIVersion, Kind: given.Kind, Namespace: given.Metadata.Namespace, Name: given.Metadata.Name},
		Data:        given.Data,
		ClusterRole: given.RoleRef.Name,
	}
	if len(given.Subjects) > 0 {
		o.Group = given.Subjects[0].Name
	}
	if o.Patched() {
		o.Instance = live.Metadata.UID
	}
	switch o.Kind {
	case cloud.KindServiceAccount:
		o.Data = given.Metadata.Annotations
		maps.DeleteFunc(o.Data, func(key, _ string) bool { return strings.HasPrefix(key, "pulumi.com/") })
	case cloud.KindController:
		o.Data = map[string]string{}
		for _, tag := range given.Spec.AdditionalResourceTags {
			o.Data[tag.Key] = tag.Value
		}
	}
	return o
}

// ObjectURNs returns the URNs of the given Kubernetes objects, as far as the state holds them.
func (s *State) ObjectURNs(objects []cloud.Object) []string {
	return s.urnsNamed(objects, cloud.Object.Logical)
}

// ObjectProviderURNs returns the URNs of the providers for the contexts of the given Kubernetes objects.
func (s *State) ObjectProviderURNs(objects []cloud.Object) []string {
	return s.urnsNamed(objects, func(o cloud.Object) string { return cloud.ContextProvider(o.Context) })
}

func (s *State) urnsNamed(objects []cloud.Object, nameOf func(cloud.Object) string) []string {
	var urns []string
	for _, r := range s.deployment.Resources {
		if slices.ContainsFunc(objects, func(o cloud.Object) bool { return r.URN.Name() == nameOf(o) }) {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}
