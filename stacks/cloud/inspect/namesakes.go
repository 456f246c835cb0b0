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
// unique name, or one with a hash of the cluster's UID.
type Named struct {
	Create
	Part    spec.Part
	Purpose spec.Purpose
	// Remedy, if set, replaces that of the kind.
	Remedy string
	// Moves is true if the cluster has the resource already, but is to make it again in another place.
	Moves bool
}

// CheckNames returns a failure if someone else holds the name of a resource that r is about to make. stays are
// the cluster's resources that r keeps, and own are the IDs of all that it has, in lower case.
func CheckNames(ctx context.Context, accounts *Accounts, r *spec.Resolved, stays []cloud.Resource, own map[string]bool) *cloud.Failure {
	ids := map[string]string{cloud.NetworkName.VPC(): r.Network.NetworkID}
	for _, s := range stays {
		ids[s.Name] = s.ID
	}
	inspector, err := Of(cloud.Of(r.Platform()))
	if err != nil {
		return Failed(err, spec.PartNetwork, "", "find the cloud")
	}
	for _, n := range inspector.Namesakes(r, ids) {
		if ids[n.Name] != "" && !n.Moves || !r.Declares(n.Part) {
			continue
		}
		account, failure := accounts.Open(ctx, r.Access.Provider(n.Purpose), r.Access.For(n.Purpose))
		if failure != nil {
			return failure
		}
		n.UID = r.UID
		noun := cloud.KindOf(n.Type).Noun
		_, others, err := Find(ctx, account, n.Create, nil)
		if err != nil {
			return Failed(err, n.Part, n.Name, "look for another's "+noun+" in the place of "+n.Name)
		}
		others = slices.DeleteFunc(others, func(id string) bool { return own[strings.ToLower(id)] })
		if len(others) > 0 {
			return &cloud.Failure{Code: status.ReasonAlreadyExists, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
				"%s %s exists and is not this cluster's, so %s cannot be made; %s", noun, strings.Join(others, ", "), n.Name, cmp.Or(n.Remedy, Remedy(n.Type)))}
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
	return cmp.Or(r.Zones[0].ID, ids[cloud.DNSName.Zone(cloud.LocalZone)]) // A cluster with services has a local zone, and it is first.
}
