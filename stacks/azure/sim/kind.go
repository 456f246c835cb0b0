package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// kind describes one type of resource. The table of kinds is written apart from berth's own, so that each
// checks the other. The inputs are those of the Args types in pulumi-azure-native-sdk 2.92.3. The fixed inputs
// follow the provider's gen/replacement.go, and the x-ms-mutability of Azure's REST specification.
type kind struct {
	// id and the values of derived are templates for sandbox.Resource.Expand. Every placeholder of id but
	// {account} is a fixed input.
	id      string
	derived map[string]string
	// These lists of inputs are separated by spaces. A change to a fixed input replaces the resource.
	required, fixed, mutable string
	maxTags                  int
	// inUse is the code that refuses to delete a resource which another refers to.
	inUse string
	// check applies the kind's own rules, and sets what depends on other resources.
	check func(c *change) error
	// create and remove are how long Azure takes, roughly.
	create, remove time.Duration

	// model is the Azure SDK's type for the body of its PUT. A kind without one is only for others' resources.
	model any
	// name is the pattern of its own name.
	name string
	// child is true if its ID's parent must exist, and serial if the parent takes one such write at a time.
	child, serial bool
	// unlisted is true if it does not show among a resource group's contents.
	unlisted bool
	// uses are the paths of the IDs that it refers to.
	uses []string
	// polled is true if Azure accepts a PUT and finishes it later (x-ms-long-running-operation).
	polled bool
	// maintained are its lists of sub-resources, which the provider fills in when the inputs lack them.
	maintained []string
	// immutable maps each path that the provider would update, but Azure will not change, to Azure's code.
	immutable map[string]string
}

// pathInputs are the inputs that make up the ID, the resource's own name last.
func (k *kind) pathInputs() []string {
	return slices.DeleteFunc(sandbox.Placeholders(k.id), func(name string) bool { return name == "account" })
}

func (k *kind) inputs() []string {
	names := append(k.pathInputs(), strings.Fields(k.fixed+" "+k.mutable)...)
	if k.maxTags > 0 {
		names = append(names, "tags")
	}
	return names
}

func (k *kind) isFixed(name string) bool {
	return slices.Contains(k.pathInputs(), name) || slices.Contains(strings.Fields(k.fixed), name)
}
