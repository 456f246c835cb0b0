package awsinspect

import (
	"context"
	"fmt"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

type finder func(a *account, ctx context.Context, c inspect.Create) ([]inspect.Candidate, error)

// ec2Lister lists the resources of one of EC2's kinds that match some filters.
type ec2Lister func(*account, context.Context, []ec2types.Filter) ([]inspect.Candidate, error)

// finders has one entry for each kind of the table. A test holds it to that.
var finders = map[string]finder{
	spec.TypeVPC:              byTags((*account).vpcs),
	spec.TypeSubnet:           byTags((*account).taggedSubnets),
	spec.TypeGateway:          byTags((*account).gateways),
	spec.TypeAddress:          byTags((*account).addresses),
	spec.TypeNAT:              byTags((*account).nats),
	spec.TypeRouteTable:       byTags((*account).taggedRouteTables),
	spec.TypeEndpoint:         byTags((*account).endpoints),
	spec.TypeEndpointService:  byTags((*account).services),
	spec.TypeRoute:            (*account).findRoute,
	spec.TypeRouteAssociation: (*account).findAssociation,
	spec.TypeTag:              (*account).findTag,
	spec.TypeSecurityGroup:    (*account).findGroup,
	spec.TypeLoadBalancer:     (*account).findLoadBalancer,
	spec.TypeTargetGroup:      (*account).findTargetGroup,
	spec.TypeListener:         (*account).findListener,
	spec.TypeZone:             (*account).findZone,
	spec.TypeRecord:           (*account).findRecord,
	spec.TypeOIDCProvider:     (*account).findProvider,
	spec.TypeRole:             (*account).findRole,
	spec.TypeRolePolicy:       (*account).findRolePolicy,
	spec.TypeRoleAttachment:   (*account).findAttachment,
	spec.TypeInstanceProfile:  (*account).findProfile,
	spec.TypeAccessEntry:      (*account).findAccessEntry,
}

func (a *account) Candidates(ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
	find, ok := finders[c.Type]
	if !ok {
		return nil, fmt.Errorf("no way to find a %s", c.Type)
	}
	return find(a, ctx, c)
}

// byTags serves the kinds that have no unique name. It asks each service itself, because the tagging
// API lags behind and lists what is already deleted.
func byTags(list ec2Lister) finder {
	return func(a *account, ctx context.Context, c inspect.Create) ([]inspect.Candidate, error) {
		listed, err := list(a, ctx, filter("tag:"+tags.KeyUID, c.UID))
		var found []inspect.Candidate
		for _, candidate := range listed {
			if candidate.Tags[tags.KeyUID] == c.UID && candidate.Tags[tags.KeyResource] == c.Name {
				found = append(found, candidate)
			}
		}
		return found, err
	}
}

func one(id string, tags map[string]string) []inspect.Candidate {
	return []inspect.Candidate{{ID: id, Tags: tags}}
}
