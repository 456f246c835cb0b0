package sim

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// typeSubnet2023 is a subnet through API version 2023-09-01. The default version, 2023-02-01, lacks outboundAccess.
const (
	typeSubnet2023 = "azure-native:network/v20230901:Subnet"
	outboundAccess = "defaultOutboundAccess"
)

// storedType is the type under which the sandbox keeps what a token makes.
func storedType(token string) string {
	if token == typeSubnet2023 {
		return typeSubnet
	}
	return token
}

// versionedKind is a kind as one version of Azure's API shows it.
type versionedKind struct {
	*kind
	// typ is the stored type.
	typ string
	// newer are the properties that this version neither shows nor changes.
	newer []string
}

func apiOf(urn string) (versionedKind, error) { return apiOfToken(resource.URN(urn).Type().String()) }

func apiOfToken(token string) (versionedKind, error) {
	typ := storedType(token)
	if kinds[typ] == nil {
		return versionedKind{}, sandbox.UnknownType(token, slices.Collect(maps.Keys(kinds)))
	}
	api := versionedKind{kind: kinds[typ], typ: typ}
	if token == typeSubnet {
		api.newer = []string{outboundAccess}
	}
	return api, nil
}

// absentLists are the maintained lists whose keys the inputs lack. An empty list is present.
func (api versionedKind) absentLists(inputs sandbox.Properties) []string {
	return slices.DeleteFunc(slices.Clone(api.maintained), func(list string) bool { return inputs[list] != nil })
}

// imported works out inputs from an ID and a GET, as the provider's ResponseToSdkInputs does.
func (api versionedKind) imported(id string, outputs sandbox.Properties) sandbox.Properties {
	inputs := api.writable(outputs)
	delete(inputs, "id")
	names := sandbox.Placeholders(api.id)
	pattern := api.id
	for _, name := range names {
		pattern = strings.Replace(pattern, "{"+name+"}", "(.+)", 1)
	}
	values := regexp.MustCompile("(?i)^" + pattern + "$").FindStringSubmatch(id)
	for i, name := range names {
		if name != "account" && values != nil {
			inputs[name] = values[i+1]
		}
	}
	return inputs
}

// bodyInputs are the inputs that go into a PUT's body, and not into its path.
func (k *kind) bodyInputs() []string {
	return slices.DeleteFunc(k.inputs(), func(name string) bool { return slices.Contains(k.pathInputs(), name) })
}

// writable keeps what a PUT's body can hold, as the provider's SdkOutputsToSdkInputs and
// SdkInputsToRequestBody do.
func (k *kind) writable(p sandbox.Properties) sandbox.Properties {
	body := sandbox.Properties{}
	for _, name := range k.bodyInputs() {
		if p[name] != nil {
			body[name] = p[name]
		}
	}
	return without(body, readOnly)
}

// bookkeeping are the fields that change without anybody changing the resource.
var bookkeeping = []string{"etag", provisioningState}

// readOnly are the fields inside a property that Azure's REST specification marks readOnly. Most list who
// refers to the element: a pool's backendIPConfigurations are the network interfaces that have joined it.
var readOnly = slices.Concat(bookkeeping, strings.Fields(`actions backendIPConfiguration backendIPConfigurations inboundNatPools
	inboundNatRules ipConfigurations loadBalancingRules outboundRule outboundRules privateEndpoints resourceGuid`))

// without copies properties, less some fields of the objects inside them. The keys of tags and metadata are no fields.
func without(p sandbox.Properties, fields []string) sandbox.Properties {
	kept := p.Clone()
	for name, value := range kept {
		if name != "tags" && name != "metadata" {
			dropFields(value, fields)
		}
	}
	return kept
}

func dropFields(value any, fields []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			dropFields(element, fields)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(name string, _ any) bool { return slices.Contains(fields, name) })
		for _, inner := range value {
			dropFields(inner, fields)
		}
	}
}
