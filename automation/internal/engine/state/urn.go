package state

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// TypeOf returns a resource's key in the table of kinds.
func TypeOf(urn resource.URN) string { return cloud.TypeOf(urn.Type().String()) }

// PartOf returns the part that a resource belongs to, which is given by the outermost component in its URN.
func PartOf(urn resource.URN) spec.Part {
	component, _, _ := strings.Cut(urn.QualifiedType().String(), "$")
	return cloud.PartOf(component)
}

// chained reports whether a dependency only puts two writes in order.
func chained(from, to resource.URN) bool {
	return TypeOf(from) == TypeOf(to) && cloud.KindOf(TypeOf(from)).Chained
}

// providerReference returns the URN::ID with which a resource names its provider.
func providerReference(provider resource.URN, id resource.ID) string {
	return string(provider) + "::" + id.String()
}

// providerURN takes the ID off a reference to a provider.
func providerURN(reference string) resource.URN {
	return resource.URN(reference[:max(strings.LastIndex(reference, "::"), 0)])
}
