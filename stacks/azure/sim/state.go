package sim

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// savedInputs is the output in which version 2 of the provider repeats the inputs.
const savedInputs = "__inputs"

// checkpoint adds the inputs to the outputs as a secret, as the provider's checkpointObject does.
func checkpoint(outputs, inputs sandbox.Properties) *structpb.Struct {
	state := outputs.Clone()
	state[savedInputs] = map[string]any{resource.SigKey: resource.SecretSig, "value": inputs}
	return wire(state)
}

// oldInputs prefers the request's to those among the outputs, as the provider's parseCheckpointObject does.
func oldInputs(requested *structpb.Struct, outputs sandbox.Properties) sandbox.Properties {
	if requested != nil {
		return sandbox.PropertiesOf(requested)
	}
	saved, _ := outputs[savedInputs].(map[string]any)
	return saved
}

// wire encodes properties for the engine, less the one that only the sandbox has.
func wire(p sandbox.Properties) *structpb.Struct {
	shown := p.Clone()
	delete(shown, interfaceAddress)
	return sandbox.Wire(shown)
}
