package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/kube"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// objectsTimeout bounds one run of the second stack, so that Kubernetes cannot hold a worker for long.
const objectsTimeout = 3 * time.Minute

// survey is what the API servers say of some objects.
type survey struct {
	// down holds the contexts that could not be asked, with the reason.
	down map[string]*spec.Failure
	// instances holds the UID of each thing that some object needs, or "" if it is missing.
	instances map[place]string
}

type place struct {
	context string
	ref     spec.Ref
}

func (a *attempt) surveyObjects(ctx context.Context, objects []spec.Object) survey {
	s, clusters := survey{map[string]*spec.Failure{}, map[place]string{}}, map[string]*kube.Cluster{}
	for _, o := range objects {
		ref, needed := o.Needs()
		if !needed {
			ref = o.Ref // Asking for the object itself shows whether its server answers.
		}
		if _, asked := s.instances[place{o.Context, ref}]; asked || s.down[o.Context] != nil {
			continue
		}
		var err error
		if clusters[o.Context] == nil {
			clusters[o.Context], err = kube.Connect(a.config.Kubeconfig, o.Context)
		}
		if err == nil {
			s.instances[place{o.Context, ref}], err = clusters[o.Context].Instance(ctx, ref)
		}
		if errors.Is(err, kube.ErrNoContext) {
			s.down[o.Context] = &spec.Failure{Code: status.ReasonContextUnknown, Message: fmt.Sprintf("the server's --kubeconfig has no context %s", o.Context)}
		} else if err != nil {
			s.down[o.Context] = &spec.Failure{Code: status.CodeUnreachable, Detail: err.Error(), Message: fmt.Sprintf(
				"the API server of context %s does not answer, or does not let berth read", o.Context)}
		}
	}
	return s
}

// writable returns the wanted objects that can be written now, and the first reason why another cannot.
func (s survey) writable(wanted []spec.Object) (objects []spec.Object, obstacle *spec.Failure) {
	for _, o := range wanted {
		ref, needed := o.Needs()
		instance := s.instances[place{o.Context, ref}]
		switch {
		case s.down[o.Context] != nil:
			obstacle = cmp.Or(obstacle, s.down[o.Context])
		case needed && instance == "":
			obstacle = cmp.Or(obstacle, &spec.Failure{Code: status.ReasonAwaitingObject, Message: fmt.Sprintf("%s does not exist yet in context %s", ref, o.Context)})
		default:
			if o.Patched() {
				o.Instance = instance
			}
			objects = append(objects, o)
		}
	}
	return objects, obstacle
}

// gone reports whether a known object went with what it needs.
func (s survey) gone(o spec.Object) bool {
	ref, needed := o.Needs()
	instance := s.instances[place{o.Context, ref}]
	return s.down[o.Context] == nil && needed && (instance == "" || o.Patched() && instance != o.Instance)
}

// syncMode says how thorough a sync is.
type syncMode int

const (
	syncChanges syncMode = iota
	// syncAfresh reads the objects first, and so restores what others have changed.
	syncAfresh
	// syncLast forgets no object that it cannot reach, so that a deletion can say what it leaves.
	syncLast
)

// syncTo brings the second stack into line with the wanted objects, as far as their API servers allow. What is
// wanted may depend on what the stack holds, so it is asked for only once that is on record.
func (a *attempt) syncTo(ctx context.Context, wanted func() []spec.Object, mode syncMode) *lifecycle.Synced {
	var obstacle *spec.Failure
	err := a.listObjects()
	if err == nil {
		obstacle, err = a.syncObjects(ctx, wanted(), mode)
	}
	if list := failuresOf(err); len(list) > 0 {
		obstacle = &spec.Failure{Code: status.ReasonSyncFailed, Message: "the Kubernetes objects could not be written: " + list[0].Code, Detail: list[0].Message + "\n" + list[0].Detail}
	} else if err != nil {
		obstacle = &spec.Failure{Code: status.ReasonInterrupted, Message: "writing the Kubernetes objects was interrupted"}
	}
	return &lifecycle.Synced{Failure: obstacle}
}

// listObjects puts on record the objects that only the second stack's state knows of, as after a restore of
// the database. A run would otherwise delete them unasked, and a denial or a deletion would pass them by.
func (a *attempt) listObjects() error {
	c := a.cluster
	if !c.Sync.Unlisted && len(c.Sync.Known) == 0 && !c.Spec.Defaulted(c.Name).UsesKubernetes() {
		return nil
	}
	state, err := a.objects.Load()
	if err != nil {
		return err
	}
	var stored []spec.Object
	if !c.Foreign(state.Stamp()) {
		stored = byLogicalName(state.Objects())
	}
	if !c.Sync.Unlisted && len(c.Unknown(stored)) == 0 {
		return nil
	}
	return a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.NoteStored(stored) })
}

// keptObjects are the objects that are wanted while no spec is known to be the current one.
func (a *attempt) keptObjects() []spec.Object { return a.cluster.WantedObjects(nil, nil) }

func (a *attempt) syncObjects(ctx context.Context, wanted []spec.Object, mode syncMode) (*spec.Failure, error) {
	known := a.cluster.Sync.Known
	if len(wanted)+len(known) == 0 {
		return nil, nil // Not even a stop can leave that undone.
	}
	s := a.surveyObjects(ctx, slices.Concat(wanted, known))
	if ctx.Err() != nil {
		return nil, errStopped
	}
	declared, obstacle := s.writable(wanted)
	var held, lost []spec.Object
	for _, o := range known {
		switch down := s.down[o.Context]; {
		case down != nil && (mode == syncLast || down.Code != status.ReasonContextUnknown || a.stillNames(o.Context, wanted)):
			held, obstacle = append(held, o), cmp.Or(obstacle, down)
		case down != nil:
			if err := a.warn("leaving %s behind: %s", o.Ref, down.Message); err != nil {
				return nil, err
			}
			fallthrough
		case s.gone(o):
			lost = append(lost, o)
		}
	}
	next := byLogicalName(held, declared)
	if a.cluster.Sync.Written && mode != syncAfresh && reflect.DeepEqual(next, byLogicalName(known)) || len(known)+len(declared) == 0 {
		return obstacle, nil
	}
	if !a.cluster.Sync.Written {
		// A run that died may have written objects that the state lacks. Writing them again puts them there,
		// from where they can be deleted.
		unsure := slices.DeleteFunc(slices.Clone(known), func(o spec.Object) bool { return s.down[o.Context] != nil || s.gone(o) })
		if len(byLogicalName(unsure, declared)) > len(declared) {
			_ = a.writeObjects(ctx, unsure, held, lost, false) // If that fails again, they were most likely never written.
		}
	}
	if err := a.noteObjects(byLogicalName(known, declared), false); err != nil {
		return nil, err
	}
	if err := a.writeObjects(ctx, declared, held, lost, mode == syncAfresh); err != nil {
		return nil, err
	}
	return obstacle, a.noteObjects(next, true)
}

// stillNames reports whether the cluster has a use for a context. The hub's counts even when nothing is wanted
// there, so that a kubeconfig which lacks it cannot make berth forget the bindings of a denied cluster.
func (a *attempt) stillNames(context string, wanted []spec.Object) bool {
	if hub := a.cluster.Spec.Hub; hub != nil && hub.Context == context {
		return true
	}
	return slices.ContainsFunc(wanted, func(o spec.Object) bool { return o.Context == context })
}

func (a *attempt) noteObjects(known []spec.Object, written bool) error {
	return a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Sync.Known, c.Sync.Written = known, written })
}

// byLogicalName joins lists into one in a fixed order. Of two objects with one name the later wins.
func byLogicalName(lists ...[]spec.Object) []spec.Object {
	byName := map[string]spec.Object{}
	for _, o := range slices.Concat(lists...) {
		byName[o.Logical()] = o
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b spec.Object) int { return cmp.Compare(a.Logical(), b.Logical()) })
}

// writeObjects runs the second stack. It leaves the held objects untouched, and forgets the lost ones.
func (a *attempt) writeObjects(ctx context.Context, declared, held, lost []spec.Object, afresh bool) error {
	state, err := a.objects.Load()
	if err == nil && !state.Exists {
		state, err = a.objects.Create()
	}
	if err != nil {
		return err
	}
	if stamp := state.Stamp(); a.cluster.Foreign(stamp) {
		return &spec.Failure{Code: status.ReasonUnknownStack, Message: "the stack " + spec.ObjectsStack(a.in.Name) + " is another cluster's"}
	}
	state.DropPending()
	if state.Forget(state.ObjectURNs(lost, false)...); state.Edited {
		if err := a.objects.Save(state); err != nil {
			return err
		}
	}
	requests := []engine.Request{{Action: engine.Up, Objects: &spec.Objects{UID: a.in.UID, Items: declared}, Excludes: state.ObjectURNs(held, true)}}
	if present := state.ObjectURNs(declared, false); afresh && len(present) > 0 {
		requests = slices.Insert(requests, 0, engine.Request{Action: engine.Refresh, Targets: present})
	}
	for _, request := range requests {
		request.Deadline = a.now().Add(objectsTimeout)
		if result := a.objects.Run(ctx, request); result.Stopped {
			return errStopped
		} else if !result.OK() {
			return failures(result.Failures)
		}
	}
	return nil
}

// removeObjects takes a cluster's objects out of Kubernetes where it can. The rest stay on record, for the
// next pass and for the end of the deletion, and hold up nothing in the cloud.
func (a *attempt) removeObjects(ctx context.Context) error {
	failure := a.syncTo(ctx, func() []spec.Object { return nil }, syncLast).Failure
	if ctx.Err() != nil {
		return errStopped
	}
	if failure == nil {
		return nil
	}
	if previous := a.cluster.Sync.Failure; previous == nil || previous.Message != failure.Message || a.op.Attempt == 1 {
		if err := a.warn("leaving Kubernetes objects behind for now: %s\n%s", failure.Message, failure.Detail); err != nil {
			return err
		}
	}
	failure.Detail = ""
	return a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Sync.Failure = failure })
}

// checkObjects is a refresh's look at Kubernetes. It writes nothing there, and returns nil unless a sync is due.
func (a *attempt) checkObjects(ctx context.Context) *lifecycle.Synced {
	if err := a.listObjects(); err != nil {
		return &lifecycle.Synced{Failure: &spec.Failure{Code: status.ReasonSyncFailed, Message: "the state of the Kubernetes objects cannot be read", Detail: err.Error()}}
	}
	wanted := a.cluster.WantedObjects(a.cluster.Applied, a.cluster.Published())
	declared, obstacle := a.surveyObjects(ctx, wanted).writable(wanted)
	if obstacle == nil && !reflect.DeepEqual(byLogicalName(declared), byLogicalName(a.cluster.Sync.Known)) {
		obstacle = &spec.Failure{Code: status.ReasonAwaitingObject, Message: "an object that berth patches was made again"}
	}
	if obstacle == nil {
		return nil
	}
	return &lifecycle.Synced{Failure: obstacle}
}
