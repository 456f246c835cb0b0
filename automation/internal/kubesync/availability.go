package kubesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/kube"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// availability is what the API servers say of some objects.
type availability struct {
	// unreachable holds the contexts that could not be asked, with the reason.
	unreachable map[string]*cloud.Failure
	// instances holds the UID of each object that one of berth's needs, or "" if it is missing.
	instances map[location]string
}

type location struct {
	context string
	ref     cloud.Ref
}

// probe asks each object's API server for what the object needs.
func (s *Syncer) probe(ctx context.Context, objects []cloud.Object) availability {
	found := availability{unreachable: map[string]*cloud.Failure{}, instances: map[location]string{}}
	clusters := map[string]*kube.Cluster{}
	for _, o := range objects {
		ref, needed := o.Needs()
		if !needed {
			ref = o.Ref // Asking for the object itself shows whether its server answers.
		}
		where := location{o.Context, ref}
		if _, asked := found.instances[where]; asked || found.unreachable[o.Context] != nil {
			continue
		}
		var err error
		if clusters[o.Context] == nil {
			clusters[o.Context], err = kube.Connect(s.Kubeconfig, o.Context)
		}
		if err == nil {
			found.instances[where], err = clusters[o.Context].Instance(ctx, ref)
		}
		if err != nil {
			found.unreachable[o.Context] = contextFailure(o.Context, err)
		}
	}
	return found
}

func contextFailure(name string, err error) *cloud.Failure {
	if errors.Is(err, kube.ErrNoContext) {
		return &cloud.Failure{Code: status.ReasonContextUnknown, Message: "the server's --kubeconfig has no context " + name}
	}
	return &cloud.Failure{
		Code:    status.CodeUnreachable,
		Message: fmt.Sprintf("the API server of context %s does not answer, or does not let berth read", name),
		Detail:  err.Error(),
	}
}

// writable returns the wanted objects that can be written now, and the first reason why another cannot.
func (a availability) writable(wanted []cloud.Object) (objects []cloud.Object, obstacle *cloud.Failure) {
	for _, o := range wanted {
		ref, needed := o.Needs()
		instance := a.instances[location{o.Context, ref}]
		switch {
		case a.unreachable[o.Context] != nil:
			obstacle = cmp.Or(obstacle, a.unreachable[o.Context])
		case needed && instance == "":
			obstacle = cmp.Or(obstacle, &cloud.Failure{Code: status.ReasonAwaitingObject, Message: fmt.Sprintf("%s does not exist yet in context %s", ref, o.Context)})
		default:
			if o.Patched() {
				o.Instance = instance
			}
			objects = append(objects, o)
		}
	}
	return objects, obstacle
}

// gone reports whether a known object was deleted along with the object that it needs.
func (a availability) gone(o cloud.Object) bool {
	ref, needed := o.Needs()
	if a.unreachable[o.Context] != nil || !needed {
		return false
	}
	instance := a.instances[location{o.Context, ref}]
	return instance == "" || o.Patched() && instance != o.Instance
}
