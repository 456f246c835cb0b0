package automation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// surveyTimeout bounds an import or a scan, which reads the tags of every role in an account one by one.
const surveyTimeout = 10 * time.Minute

// Import describes an existing network as a cluster that adopts it. It reads the cloud, and writes nothing. body is a
// spec.ImportRequest in JSON or YAML.
func (s *Service) Import(ctx context.Context, caller Caller, body []byte) (spec.Import, error) {
	if err := Admins.Admit(caller); err != nil {
		return spec.Import{}, err
	}
	var request spec.ImportRequest
	if faults := document.Decode(body, &request); len(faults) > 0 {
		return spec.Import{}, lifecycle.Invalid(faults)
	}
	importer, faults := checkImport(request)
	if len(faults) > 0 {
		return spec.Import{}, lifecycle.Invalid(faults)
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	survey := &inspect.Survey{Request: request}
	survey.Left = []spec.Left{}
	survey.Cluster = spec.Cluster{Name: request.Name, Spec: request.Spec()}
	survey.Cluster.Spec.InfraID = request.InfraID
	survey.Cluster.Spec.DeletionProtection = new(true)
	survey.Cluster.Spec.Adopt = &spec.Adopt{Network: request.Network}
	if err := s.openSurvey(ctx, survey); err != nil {
		return spec.Import{}, refusalOf(err)
	}
	if err := importer.Import(ctx, survey); err != nil {
		return spec.Import{}, refusalOf(err)
	}
	slices.SortStableFunc(survey.Left, func(a, b spec.Left) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.ID, b.ID)) })
	return survey.Import, nil
}

func checkImport(request spec.ImportRequest) (inspect.Importer, spec.Faults) {
	faults := cloud.CheckPlace(request.Place)
	probe := spec.Cluster{Name: request.Name, Spec: spec.Spec{InfraID: request.InfraID, Adopt: &spec.Adopt{From: request.From}}}
	fields := map[string]string{"name": "name", "spec.infraId": "infraId", spec.AdoptField + ".from": "from"}
	probe.Spec = probe.Spec.On(request.Spec().Platform())
	for _, fault := range cloud.Validate(probe) {
		if fields[fault.Field] != "" {
			faults.Add(fields[fault.Field], "%s", fault.Message)
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	home := cloud.Of(request.Spec().Platform())
	importer, adopts := inspect.ImporterOf(home)
	if !adopts {
		faults.Add("account", "is on %s, where berth adopts nothing; borrow the network with spec.network.id", home.Traits().Title)
		return nil, faults
	}
	return importer, importer.CheckImport(request)
}

// openPlace gets credentials for a valid place, and makes sure of its account.
func (s *Service) openPlace(ctx context.Context, place spec.Place) (inspect.Account, spec.Access, error) {
	access := cloud.Defaulted("survey", place.Spec()).Accesses().For(spec.ForCluster)
	account, failure := inspect.NewAccounts(s.config.Cloud).Open(ctx, spec.ForCluster, access)
	if failure != nil {
		return nil, access, failure
	}
	return account, access, nil
}

// openSurvey gives a survey its account, and decides by the network's mark whose marks the cluster may take over.
func (s *Service) openSurvey(ctx context.Context, survey *inspect.Survey) error {
	request := survey.Request
	account, access, err := s.openPlace(ctx, request.Place)
	if err != nil {
		return err
	}
	typ := cloud.NetworkType(cloud.Of(access.Platform))
	network, err := account.Describe(ctx, cloud.Resource{Type: typ, ID: request.Network})
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, "network", "read "+request.Network)
	}
	if network == nil {
		return cloud.Unresolvable(spec.PartNetwork, "network", "%s has no network %s; correct the ID, or the account and the region", access.Account, request.Network)
	}
	owners, err := s.readOwners(ctx)
	if err != nil {
		return err
	}
	survey.Account = account
	survey.HeldBy = func(typ, id string) string {
		holder, _ := owners.OfResource(access.Account, typ, id)
		return holder.Name
	}
	uid := network.Tags[tags.KeyUID]
	marker, _ := owners.OfMark(cmp.Or(uid, request.From))
	if holder := cmp.Or(survey.HeldBy(typ, request.Network), marker.Name); holder != "" {
		return lifecycle.Refuse(status.CodeConflict,
			"%s belongs to cluster %s; borrow it with spec.network.id, or first delete that cluster with retain=true", request.Network, holder)
	}
	if _, why := owners.explain(uid); uid != "" && uid != request.From && why == spec.Unknown {
		return lifecycle.Refuse(status.CodeConflict, "%s bears the mark of the cluster %s, which this server has never known and which may be "+
			"another server's; if it is gone for good, repeat the request with that UID as from (berth import --from-cluster)", request.Network, uid)
	}
	survey.Cluster.Spec.Adopt.From = cmp.Or(uid, request.From)
	return nil
}

// refusalOf words a failure of a survey for the client that asked for it.
func refusalOf(err error) error {
	failure, failed := errors.AsType[*cloud.Failure](err)
	switch {
	case !failed:
		return err
	case failure.Code == status.ReasonUnresolvable:
		return lifecycle.Invalid(spec.Faults{failure.AsFault()})
	}
	return lifecycle.Refuse(status.ReasonCloudError, "%s", failure.Message)
}
