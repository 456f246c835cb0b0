package cloud

import (
	"reflect"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

// CheckPlace returns the faults of an account to look into, under the names that a spec.Place has for its fields.
func CheckPlace(place spec.Place) spec.Faults {
	var faults spec.Faults
	s := place.Spec()
	if s.Platform() == "" {
		faults.Add("account", "give either an account with its region, or a subscription, and only the fields of that cloud")
		return faults
	}
	fields := map[string]bool{}
	for field := range reflect.TypeFor[spec.Place]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = true
	}
	for _, fault := range Validate(spec.Cluster{Name: "probe", Spec: s}) {
		fault.Field = strings.TrimPrefix(fault.Field, "spec."+s.Platform()+".")
		if fields[fault.Field] {
			faults = append(faults, fault)
		}
	}
	return faults
}

// NetworkType is the type token of a cloud's networks.
func NetworkType(c Cloud) string {
	for typ, kind := range c.Traits().Kinds {
		if kind.Function == Network {
			return typ
		}
	}
	return ""
}
