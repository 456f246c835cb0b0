package engine

import (
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// dropTraces keeps this process's Go stack traces out of the state. The SDK sends a trace with each resource and
// has no option against that. They would be most of a checkpoint, which the CLI writes twice for every step.
func dropTraces() { encoding.RegisterCodecV2(traceless{encoding.GetCodecV2(proto.Name)}) }

type traceless struct{ encoding.CodecV2 }

func (c traceless) Marshal(message any) (mem.BufferSlice, error) {
	if request, ok := message.(*rpc.RegisterResourceRequest); ok {
		request.StackTrace = nil
		request.SourcePosition = nil
	}
	return c.CodecV2.Marshal(message)
}
