package lifecycle

import "github.com/berth-infra/berth/stacks/spec/status"

// Action is what an operation does. Users see only its Kind, which several actions share. The values are stored.
type Action string

// The actions.
const (
	// ApplySpec brings the cloud into line with the current spec.
	ApplySpec Action = "apply"
	// Reapply brings the cloud into line with the last applied spec. It carries out a hub decision while the current
	// spec is cancelled or stalled.
	Reapply Action = "reapply"
	// UpdateRecord applies a spec whose change concerns only berth, or tags. It runs no provider.
	UpdateRecord Action = "updateRecord"
	// Retag gives the resources of the last applied spec the fleet's tags. It runs no provider.
	Retag Action = "retag"
	// SyncObjects writes the Kubernetes objects of the last applied spec.
	SyncObjects Action = "syncObjects"
	// Refresh compares the cloud with the last applied spec.
	Refresh Action = "refresh"
	// Repair applies the current spec, creates a vanished network or subnet again, and removes the reported additions.
	Repair Action = "repair"
	// AutoRepair is the repair that the drift policy starts. It destroys nothing, and leaves a vanished network or subnet.
	AutoRepair Action = "autoRepair"
	// Adopt is a Repair that may first take over a stack that berth has no record of.
	Adopt Action = "adopt"
	// PreviewSpec works out what applying a spec would do.
	PreviewSpec Action = "preview"
	// Delete tears the cluster down.
	Delete Action = "delete"
	// Retain forgets the cluster, and leaves its resources and its stack.
	Retain Action = "retain"
	// Abandon drops a tombstone and its stack, and deletes nothing from the cloud.
	Abandon Action = "abandon"
)

// traits are the properties of an action. The methods of Action explain them.
type traits struct {
	kind        status.Kind
	converges   bool
	fromApplied bool
	fullRepair  bool
}

var actions = map[Action]traits{
	ApplySpec:    {kind: status.Up, converges: true},
	Reapply:      {kind: status.Up, converges: true, fromApplied: true},
	UpdateRecord: {kind: status.Up, converges: true},
	Retag:        {kind: status.Up, fromApplied: true},
	SyncObjects:  {kind: status.Up, fromApplied: true},
	Refresh:      {kind: status.Refresh},
	Repair:       {kind: status.Repair, converges: true, fullRepair: true},
	AutoRepair:   {kind: status.Repair, converges: true},
	Adopt:        {kind: status.Repair, converges: true, fullRepair: true},
	PreviewSpec:  {kind: status.Preview},
	Delete:       {kind: status.Destroy},
	Retain:       {kind: status.Destroy},
	Abandon:      {kind: status.Destroy},
}

// Kind is the name under which the API shows the action.
func (a Action) Kind() status.Kind { return actions[a].kind }

// FromApplied reports whether the action is an up that works from the last applied spec, and not the current one.
func (a Action) FromApplied() bool { return actions[a].fromApplied }

// FullRepair reports whether the action creates a vanished network or subnet again, and removes the additions that
// the status lists.
func (a Action) FullRepair() bool { return actions[a].fullRepair }

// converges reports whether the action, when it succeeds, leaves all of the cloud in line with a spec.
func (a Action) converges() bool { return actions[a].converges }

// appliesCurrentSpec reports whether the action converges on the spec as it is when the attempt begins.
func (a Action) appliesCurrentSpec() bool { return a.converges() && !a.FromApplied() }

// runsProviders reports whether the action has the providers create, update or delete resources for a spec.
func (a Action) runsProviders() bool { return a.converges() && a != UpdateRecord }

// supersedes reports whether the action leaves nothing for an older operation to do.
func (a Action) supersedes(older Action) bool {
	switch {
	case a.Kind() == status.Destroy:
		return true
	case a == Retag || a == SyncObjects:
		return older == a
	case a.Kind() != status.Up || older.Kind() != status.Up:
		return false
	}
	return older.FromApplied() || !a.FromApplied()
}
