package cloud

import (
	"strconv"

	"github.com/berth-infra/berth/stacks/spec"
)

// Setting is a field's value.
type Setting struct{ Field, Value string }

// CheckUpdate returns what forbids changing a cluster's spec from old to next.
func CheckUpdate(name string, old, next spec.Spec) spec.Faults {
	var faults spec.Faults
	switch {
	case next.Platform() == "":
		return nil // Validate reports it.
	case old.Platform() != next.Platform():
		faults.Add("spec."+next.Platform(), "a cluster cannot move from %s; make a new one", old.Platform())
		return faults
	}
	return append(Of(next.Platform()).CheckUpdate(Defaulted(name, old), Defaulted(name, next)), checkAdoptedNetworkStays(old, next)...)
}

// Immutable lists the fields that no cloud lets a cluster change.
func (s Spec) Immutable() []Setting {
	prefixLength := ""
	if s.Network.PrefixLength != 0 {
		prefixLength = strconv.Itoa(s.Network.PrefixLength)
	}
	return []Setting{
		{"spec.infraId", s.InfraID},
		{"spec.network.id", s.Network.ID},
		{CIDRField, s.Network.CIDR},
		{"spec.network.pool", s.Network.Pool},
		{"spec.network.prefixLength", prefixLength},
	}
}

// CheckImmutable returns a fault for each Setting that differs between two lists of the same fields.
func CheckImmutable(old, next []Setting, same func(a, b string) bool) spec.Faults {
	var faults spec.Faults
	for i, was := range old {
		if now := next[i].Value; !same(was.Value, now) {
			faults.Add(was.Field, "is immutable, and would go from %q to %q; keep it, or make a new cluster", was.Value, now)
		}
	}
	return faults
}

// CheckAccountStays refuses to lead a purpose into another account, where every resource would read as "not found"
// and be forgotten while it lives on. field is the spec's field that chooses the account.
func CheckAccountStays(old, next Spec, purpose spec.Purpose, field string) spec.Faults {
	var faults spec.Faults
	was := old.Accesses().For(purpose).Account
	now := next.Accesses().For(purpose).Account
	if old.Uses(purpose) && next.Uses(purpose) && was != now {
		faults.Add(field, "would move from account %s to %s, where berth could not see what it made; stay in %[1]s", was, now)
	}
	return faults
}
