package cloudtest

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

var (
	exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+$`)
	allParts     = []spec.Part{spec.PartNetwork, spec.PartDNS, spec.PartService, spec.PartEndpoint, spec.PartIdentity, spec.PartHub}
)

func (s *suite) traitsAreComplete(t *testing.T) {
	isFunction := func(path cmp.Path) bool { return path.Last().Type().Kind() == reflect.Func }
	diff := cmp.Diff(s.traits, s.cloud.Traits(), cmp.FilterPath(isFunction, cmp.Ignore()))
	require(t, diff == "", "Traits differ between two calls:\n%s", diff)

	traits := reflect.ValueOf(s.traits)
	for i := range traits.NumField() {
		field, name := traits.Field(i), traits.Type().Field(i).Name
		unused := name == "PrincipalNoun" && !s.hasPart(spec.PartService) || name == "Presets" && !s.hasPart(spec.PartIdentity)
		optional := unused || name == "SystemTagPrefix" || field.Kind() == reflect.Bool || field.Kind() == reflect.Func
		require(t, optional || !field.IsZero(), "Traits.%s is not set", name)
	}
	require(t, exactVersion.MatchString(s.traits.PluginVersion), "PluginVersion %q is not one exact version", s.traits.PluginVersion)
	for token, part := range s.traits.Parts {
		require(t, slices.Contains(allParts, part), "the component %s has the unknown part %q", token, part)
	}
	for format, export := range s.traits.Exports {
		require(t, export.File != nil, "the export %s has no function", format)
	}
	require(t, s.traits.Exports[cloud.FormatTFVars].File != nil, "the export %s is missing", cloud.FormatTFVars)
	seen := map[string]bool{}
	for _, driver := range s.traits.HubDrivers {
		require(t, driver.Name != "" && driver.GroupPrefix != "" && driver.Validate != nil, "the hub driver %q lacks its name, its group prefix or Validate", driver.Name)
		require(t, !seen[driver.Name], "the hub driver %s is listed twice", driver.Name)
		seen[driver.Name] = true
	}
}

// The registry answers with the first cloud that has a plugin or a token, so a second would never be asked.
func (s *suite) traitsAreItsOwn(t *testing.T) {
	for _, other := range s.others {
		theirs := other.Traits()
		require(t, theirs.Title != s.traits.Title, "%s has the title %s too", theirs.Platform, theirs.Title)
		require(t, theirs.Plugin != s.traits.Plugin, "%s has the plugin %s too", theirs.Platform, theirs.Plugin)
		for token := range s.traits.Parts {
			require(t, theirs.Parts[token] == "", "%s has the component %s too", theirs.Platform, token)
		}
	}
}

// These are the edits to package spec that a new cloud needs, and that the compiler does not ask for.
func (s *suite) specTypesKnowTheCloud(t *testing.T) {
	placed := spec.Spec{}.On(s.Platform)
	require(t, placed.Platform() == s.Platform, "Spec.On and Spec.Platforms give the platform %q", placed.Platform())
	var blocks map[string]any
	cloud.Reshape(placed, &blocks)
	require(t, blocks[s.Platform] != nil, "a spec has no block named %s", s.Platform)
	for _, other := range s.others {
		platform := other.Traits().Platform
		require(t, placed.On(platform).Platform() == platform, "Spec.On(%q) keeps the block %s", platform, s.Platform)
	}

	own := map[string]string{"team": "payments"}
	fleet := spec.FleetTagsBy(map[string]map[string]string{s.Platform: own})
	require(t, maps.Equal(fleet.Own(s.Platform), own), "the fleet's tags have no place for this cloud's own")
	require(t, !fleet.SameTags(spec.PlatformTags{}), "SameTags passes over this cloud's own tags")
	var rollout status.Rollout
	fleet.SetOn(&rollout)
	require(t, maps.Equal(spec.FleetTagsOf(rollout).On(s.Platform), own), "a rollout does not carry this cloud's tags")

	each(t, s.valid, func(c spec.Cluster) {
		for purpose, access := range cloud.Defaulted(c.Name, c.Spec.WithoutRoles()).Accesses() {
			require(t, access == withoutRole(access), "Spec.WithoutRoles leaves a role or an identity for %s: %+v", purpose, access)
		}
	})
}

// withoutRole is an access to the same place with the server's own credentials.
func withoutRole(access spec.Access) spec.Access {
	return spec.Access{Platform: access.Platform, Account: access.Account, Region: access.Region, Environment: access.Environment}
}
