package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Importer is the part of an Inspector whose cloud has Traits.Adoptions. Its methods only read, and their errors are of
// type *cloud.Failure.
type Importer interface {
	// CheckImport returns the faults in the cloud's own fields of a request.
	CheckImport(request spec.ImportRequest) spec.Faults
	// Import describes a network that exists in the survey's cluster, which has only its cloud's block so far.
	Import(ctx context.Context, survey *Survey) error
	// CompleteAdoption checks what no provider would refuse, and adds to the resources that a spec names those that have
	// no mark and come with them, such as routes. Each follows what it depends on. r is a forecast.
	CompleteAdoption(ctx context.Context, account Account, s cloud.Spec, r *spec.Resolved, named []cloud.Adoption) ([]cloud.Adoption, error)
}

// ImporterOf returns the Importer of a cloud, if the cloud can adopt.
func ImporterOf(c cloud.Cloud) (Importer, bool) {
	importer, ok := c.(Importer)
	return importer, ok
}

// Survey is one import in progress.
type Survey struct {
	spec.Import
	Request spec.ImportRequest
	Account Account
	// HeldBy names the live cluster whose stack has a resource, or is empty.
	HeldBy func(typ, id string) string
}

// Leave lists something that stays others'. It lists each resource once.
func (s *Survey) Leave(typ, id, format string, args ...any) {
	if !slices.ContainsFunc(s.Left, func(left spec.Left) bool { return left.Type == typ && strings.EqualFold(left.ID, id) }) {
		s.Left = append(s.Left, spec.Left{Type: typ, ID: id, Message: fmt.Sprintf(format, args...)})
	}
}

// Note tells of something that the reader must know before adopting. It tells each thing once.
func (s *Survey) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}

// NoteAddress tells of an adopted public address. Teams often keep those apart from the network, to outlive it.
func (s *Survey) NoteAddress(id string) {
	s.Note("the public address %s is adopted, and is released when the cluster or its NAT gateway is deleted", id)
}

// LeaveAddress leaves an address of a NAT gateway that is not its first.
func (s *Survey) LeaveAddress(typ, id, gatewayID string) {
	s.Leave(typ, id, "%s is a further address of NAT gateway %s: traffic leaves from it, and the outputs do not list it", id, gatewayID)
}

// Free reports whether a resource with some tags may be adopted. If it is another cluster's, Free leaves it.
func (s *Survey) Free(typ, id string, marks map[string]string) bool {
	noun := cloud.KindOf(typ).Noun
	holder := s.HeldBy(typ, id)
	uid := marks[tags.KeyUID]
	switch {
	case holder != "":
		s.Leave(typ, id, "%s %s belongs to cluster %s", noun, id, holder)
	case uid != "" && uid != s.Cluster.Spec.Adopted().From:
		s.Leave(typ, id, "%s %s bears the mark of another cluster, %s", noun, id, uid)
	default:
		return true
	}
	return false
}

// Adopts reports whether the cluster so far takes over the resource with an ID.
func (s *Survey) Adopts(id string) bool {
	return slices.ContainsFunc(s.Cluster.Spec.Adopt.IDs(), func(named spec.AdoptedID) bool { return strings.EqualFold(named.ID, id) })
}

// Try makes a change to the cluster's spec, unless the result would not be valid. It then returns the first fault.
func (s *Survey) Try(change func(*spec.Spec)) error {
	changed := s.Cluster
	changed.Spec = changed.Spec.Clone()
	change(&changed.Spec)
	if faults := cloud.Validate(changed); len(faults) > 0 {
		return faults[:1]
	}
	s.Cluster = changed
	return nil
}

// LeaveDependents lists what others have in or on an adopted resource, and that the cluster does not take over.
func (s *Survey) LeaveDependents(ctx context.Context, host cloud.Resource) error {
	dependents, err := s.Account.Dependents(ctx, host)
	if err != nil {
		return Failed(err, host.Part, host.ID, "list what is attached to "+host.ID)
	}
	for _, dependent := range dependents {
		if !s.Adopts(dependent.ID) {
			s.Leave(dependent.Type, dependent.ID, "%s %s of %s %s has no field in a spec", dependent.Noun, dependent.Label, host.Kind().Noun, host.ID)
		}
	}
	return nil
}

// LeaveOccupants lists what runs in the adopted subnets.
func (s *Survey) LeaveOccupants(ctx context.Context) error {
	var ids []string
	for _, subnet := range s.Cluster.Spec.Adopted().Subnets {
		ids = append(ids, subnet.ID)
	}
	occupants, err := s.Account.Occupants(ctx, ids)
	if err != nil {
		return Failed(err, spec.PartNetwork, "", "list what is in the subnets")
	}
	for _, occupant := range occupants {
		listed := slices.ContainsFunc(s.Left, func(left spec.Left) bool { return strings.EqualFold(left.ID, occupant.ID) })
		if !listed && !s.Adopts(occupant.ID) {
			s.Leave(occupant.Noun, occupant.ID, "%s %s is in the subnet %s", occupant.Noun, occupant.ID, occupant.SubnetID)
		}
	}
	return nil
}
