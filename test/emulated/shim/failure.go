package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/structpb"
)

// Terraform's provider answers a write that fails on a resource with an ID with both an error and a state.
// The official plugin's pkg/tfbridge passes both on. The dynamic bridge's pkg/pf drops the state, so the relay
// moves the error into the state's private bytes, and the shim takes it out again beyond the bridge.

// failureMark parts the provider's own private bytes from the error.
const failureMark = "\x00failed\x00"

// The fields of tfplugin5.proto that matter here.
const (
	requestPlan         = 3
	responseState       = 1
	responsePrivate     = 2
	responseDiagnostics = 3
	valueMsgpack        = 1
	diagnosticSeverity  = 1
	diagnosticSummary   = 2
	diagnosticDetail    = 3

	severityError = "\x01"
	msgpackNull   = "\xc0"
)

// field is one field of a protobuf message: all its bytes, and those of its value alone.
type field struct {
	number       protowire.Number
	whole, value []byte
}

func fieldsOf(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := message; len(rest) > 0; {
			number, typ, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			f := field{number: number, whole: rest[:size], value: rest[protowire.SizeTag(number):size]}
			if typ == protowire.BytesType {
				f.value, _ = protowire.ConsumeBytes(f.value)
			}
			if !yield(f) {
				return
			}
			rest = rest[size:]
		}
	}
}

func valueOf(message []byte, number protowire.Number) []byte {
	for f := range fieldsOf(message) {
		if f.number == number {
			return f.value
		}
	}
	return nil
}

func isNull(dynamicValue []byte) bool {
	value := string(valueOf(dynamicValue, valueMsgpack))
	return value == "" || value == msgpackNull
}

// hideFailure rewrites a response to ApplyResourceChange that has both errors and a state as a success.
// It leaves alone the response to a delete, which has no plan.
func hideFailure(request, response []byte) []byte {
	if isNull(valueOf(request, requestPlan)) || isNull(valueOf(response, responseState)) {
		return response
	}
	var rewritten []byte
	var reasons []string
	for f := range fieldsOf(response) {
		switch {
		case f.number == responseDiagnostics && string(valueOf(f.value, diagnosticSeverity)) == severityError:
			reason := fmt.Sprintf("%s: %s", valueOf(f.value, diagnosticSummary), valueOf(f.value, diagnosticDetail))
			reasons = append(reasons, strings.TrimSuffix(reason, ": "))
		case f.number != responsePrivate:
			rewritten = append(rewritten, f.whole...)
		}
	}
	if len(reasons) == 0 {
		return response
	}
	private := slices.Concat(valueOf(response, responsePrivate), []byte(failureMark+strings.Join(reasons, "; ")))
	return protowire.AppendBytes(protowire.AppendTag(rewritten, responsePrivate, protowire.BytesType), private)
}

// revealFailure returns the error of a partial failure if a state hides one, and otherwise nil.
func revealFailure(id string, state *structpb.Struct) error {
	text := state.GetFields()["__meta"].GetStringValue()
	if text == "" {
		return nil
	}
	var meta map[string]string
	if err := json.Unmarshal([]byte(text), &meta); err != nil {
		return fmt.Errorf("reading the bridge's __meta: %w", err)
	}
	private, err := base64.StdEncoding.DecodeString(meta["private_state"])
	if err != nil {
		return fmt.Errorf("reading the provider's private state: %w", err)
	}
	private, reason, failed := bytes.Cut(private, []byte(failureMark))
	if !failed {
		return nil
	}
	meta["private_state"] = base64.StdEncoding.EncodeToString(private)
	restored, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	state.Fields["__meta"] = structpb.NewStringValue(string(restored))
	detail := &rpc.ErrorResourceInitFailed{Id: id, Properties: state, Reasons: []string{string(reason)}}
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, string(reason)), detail)
}
