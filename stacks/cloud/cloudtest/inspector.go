package cloudtest

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

func (s *suite) openSandbox(t *testing.T) *sandbox.Cloud {
	t.Helper()
	box, err := sandbox.Open(t.Context(), t.TempDir(), []sandbox.Simulation{s.Simulation})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, box.Close()) })
	return box
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *suite) inspector(t *testing.T) inspect.Inspector {
	t.Helper()
	inspector, err := inspect.Of(s.cloud)
	succeed(t, err)
	return inspector
}

// home is the access of the first example's cluster.
func (s *suite) home() spec.Access { return defaulted(s.examples[0]).Accesses()[spec.ForCluster] }

func (s *suite) networkType() string {
	for typ, kind := range s.traits.Kinds {
		if kind.Function == cloud.Network {
			return typ
		}
	}
	return ""
}

// addNetwork puts a network with some tags into the first example's account.
func (s *suite) addNetwork(t *testing.T, box *sandbox.Cloud, tags map[string]any) cloud.Resource {
	t.Helper()
	properties := s.Network()
	properties["tags"] = tags
	added, err := box.Add(t.Context(), sandbox.Resource{Type: s.networkType(), Account: s.home().Account, Region: s.home().Region, Properties: properties})
	succeed(t, err)
	return cloud.Resource{Type: added.Type, Name: cloud.NetworkName.VPC(), ID: added.ID, Part: spec.PartNetwork}
}

func (s *suite) simulationHasEveryKind(t *testing.T) {
	profile := s.Simulation.Profile()
	require(t, profile.Plugin.Name == s.traits.Plugin && profile.Plugin.Version == s.traits.PluginVersion, "the simulation stands in for %+v", profile.Plugin)
	for typ := range s.traits.Kinds {
		_, simulated := profile.Types[typ]
		require(t, simulated, "the simulation lacks %s", typ)
	}
	for alias, typ := range profile.Aliases {
		require(t, s.cloud.TypeOf(alias) == typ, "the simulation takes %s for %s, and TypeOf for %s", alias, typ, s.cloud.TypeOf(alias))
	}
	access := s.home()
	require(t, s.Simulation.Serves(access), "the simulation does not serve %+v", access)
	foreign := []string{"", "other"}
	for _, other := range s.others {
		foreign = append(foreign, other.Traits().Platform)
	}
	for _, platform := range foreign {
		access.Platform = platform
		require(t, !s.Simulation.Serves(access), "the simulation serves the platform %q", platform)
	}
}

// In an empty cloud a spec resolves as it was forecast to, unless it borrows something.
func (s *suite) inspectorReadsAnEmptyCloud(t *testing.T) {
	box := s.openSandbox(t)
	each(t, s.examples, func(c spec.Cluster) {
		in := inputOf(c)
		accounts := inspect.NewAccounts(box)
		facts, err := inspect.Gather(t.Context(), accounts, in)
		succeed(t, err)
		r, err := cloud.Resolve(in, facts)
		if len(defaulted(c).Borrows()) > 0 {
			requireFailure(t, err)
			return
		}
		succeed(t, err)
		forecast, err := cloud.Forecast(in)
		succeed(t, err)
		losses := cloud.Losses(cloud.Finished(forecast, nil), r)
		require(t, len(losses) == 0, "the forecast differs from the result by %v", losses)
		s.checkNamesakes(t, accounts, r)
	})
	calls, err := box.Calls(t.Context())
	succeed(t, err)
	require(t, len(calls) == 0, "reading made the writes %+v", calls)
}

func (s *suite) checkNamesakes(t *testing.T, accounts *inspect.Accounts, r *spec.Resolved) {
	failure := inspect.CheckNames(t.Context(), accounts, r, nil, nil)
	require(t, failure == nil, "a name is taken in an empty cloud: %v", failure)

	ids := map[string]string{}
	for _, resource := range cloud.Finished(r, nil) {
		ids[resource.Name] = resource.ID
	}
	declared := slices.Collect(maps.Keys(ids))
	for _, fitting := range cloud.Fittings(r) {
		declared = append(declared, fitting.Name)
	}
	for _, named := range s.inspector(t).Namesakes(r, ids) {
		_, known := s.traits.Kinds[named.Type]
		require(t, known && slices.Contains(declared, named.Name), "Namesakes has the %s %s, which the program does not declare", named.Type, named.Name)
		require(t, !s.inspector(t).HoldsValue(named.Create, inspect.Candidate{}), "a candidate with no value passes for %s", named.Name)
	}
}

func (s *suite) surveyFindsOnlyTheMark(t *testing.T) {
	box := s.openSandbox(t)
	network := s.addNetwork(t, box, map[string]any{tags.KeyUID: uid, tags.KeyResource: cloud.NetworkName.VPC(), "theirs": "1"})
	account, err := box.Open(t.Context(), s.home())
	succeed(t, err)
	marked := func(uid string) []inspect.Marked {
		mark := s.inspector(t).MarkFor(uid, defaulted(s.examples[0]), s.home())
		for _, typ := range mark.Types {
			require(t, s.traits.Kinds[typ].TagLimit > 0, "the mark is looked for on %s, which takes no tags", typ)
		}
		found, err := account.Marked(t.Context(), mark)
		succeed(t, err)
		return found
	}
	requireSame(t, "the search for the mark", []inspect.Marked{{Type: network.Type, Name: network.Name, ID: network.ID, UID: uid}}, marked(uid))
	require(t, len(marked("another")) == 0, "another cluster's search finds the network")

	succeed(t, account.Retag(t.Context(), network, inspect.TagChange{Remove: map[string]string{tags.KeyUID: uid}, Set: map[string]string{"team": "a"}}))
	description, err := account.Describe(t.Context(), network)
	succeed(t, err)
	want := map[string]string{tags.KeyResource: network.Name, "theirs": "1", "team": "a"}
	require(t, description != nil && maps.Equal(description.Tags, want), "after Retag the network is %+v; want the tags %v", description, want)
	require(t, len(marked(uid)) == 0, "the network is found without its mark")

	succeed(t, box.Remove(t.Context(), network.ID))
	description, err = account.Describe(t.Context(), network)
	require(t, description == nil && err == nil, "a network that is gone is described as %+v, with the error %v", description, err)
	dependents, err := account.Dependents(t.Context(), network)
	require(t, len(dependents) == 0 && err == nil, "a network that is gone has the dependents %+v, with the error %v", dependents, err)
}

// Not knowing is not absence: a network that berth may not read must not pass for one that has vanished.
func (s *suite) deniedReadIsAnError(t *testing.T) {
	box := s.openSandbox(t)
	network := s.addNetwork(t, box, nil)
	in := inputOf(s.examples[0])
	in.Recorded = map[string]string{network.Name: network.ID}
	facts, err := inspect.GatherNetwork(t.Context(), inspect.NewAccounts(box), in)
	require(t, facts != nil && err == nil, "the cluster's network is read as %+v, with the error %v", facts, err)

	denied := s.traits.Errors.Denied[0]
	succeed(t, box.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpRead, Type: network.Type, Error: denied}))
	_, err = inspect.GatherNetwork(t.Context(), inspect.NewAccounts(box), in)
	failure, classified := errors.AsType[*cloud.Failure](err)
	require(t, classified && failure.Code == denied, "got the error %v; want a *cloud.Failure with the code %s", err, denied)
}
