package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Named is a resource to make whose name in the cloud someone else could hold. The other kinds have no
// unique name, or a name with a hash of the cluster's UID.
type Named struct {
	Create
	Part    spec.Part
	Purpose spec.Purpose
	// Remedy, if set, replaces the kind's NameRemedy.
	Remedy string
	// Moves is true if the cluster has the resource already, but is to make it again in another place.
	Moves bool
}

// CheckNames returns a failure if someone else holds the name of a resource that r is about to make. stays are
// the cluster's resources that r keeps, and own has the IDs of all the cluster's resources, in lower case.
func CheckNames(ctx context.Context, accounts *Accounts, r *spec.Resolved, stays []cloud.Resource, own map[string]bool) *cloud.Failure {
	ids := map[string]string{cloud.NetworkName.VPC(): r.Network.NetworkID}
	for _, resource := range stays {
		ids[resource.Name] = resource.ID
	}
	inspector, err := Of(cloud.Of(r.Platform()))
	if err != nil {
		return Failed(err, spec.PartNetwork, "", "find the cloud")
	}
	for _, named := range inspector.Namesakes(r, ids) {
		staysInPlace := ids[named.Name] != "" && !named.Moves
		if staysInPlace || !r.Declares(named.Part) {
			continue
		}
		account, failure := accounts.Open(ctx, r.Access.Provider(named.Purpose), r.Access.For(named.Purpose))
		if failure != nil {
			return failure
		}
		named.UID = r.UID
		noun := cloud.KindOf(named.Type).Noun
		_, others, err := Find(ctx, account, named.Create, nil)
		if err != nil {
			return Failed(err, named.Part, named.Name, "look for another's "+noun+" in the place of "+named.Name)
		}
		others = slices.DeleteFunc(others, func(id string) bool { return own[strings.ToLower(id)] })
		if len(others) > 0 {
			return &cloud.Failure{
				Code:     status.ReasonAlreadyExists,
				Part:     named.Part,
				Resource: named.Name,
				Message: fmt.Sprintf(
					"%s %s exists and is not this cluster's, so %s cannot be made; %s",
					noun, strings.Join(others, ", "), named.Name, cmp.Or(named.Remedy, Remedy(named.Type))),
			}
		}
	}
	return nil
}

// Remedy says what to do about someone else's resource that has the name of one of the cluster's.
func Remedy(typ string) string {
	return cmp.Or(cloud.KindOf(typ).NameRemedy, "use another name, or another spec.infraId")
}

// LocalZoneID is the ID of the zone that holds the records of r's private links, or "" while there is no such zone.
func LocalZoneID(r *spec.Resolved, ids map[string]string) string {
	if len(r.Services) == 0 {
		return ""
	}
	// A cluster with services has a local zone, and that zone is first.
	return cmp.Or(r.Zones[0].ID, ids[cloud.DNSName.Zone(cloud.LocalZone)])
}
