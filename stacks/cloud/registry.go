package cloud

import (
	"maps"
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// registered is written only by Register, while packages are initialised.
var registered []Cloud

// Register adds a cloud. Only package clouds calls it, from its init function.
func Register(c Cloud) {
	if _, err := Named(c.Traits().Platform); err == nil {
		panic("the platform " + c.Traits().Platform + " is registered twice")
	}
	registered = append(registered, c)
}

// All lists the clouds in the order of their registration.
func All() []Cloud { return slices.Clone(registered) }

// Named returns the cloud of a platform. If there is none, the error is a *Failure.
func Named(platform string) (Cloud, error) {
	for _, c := range registered {
		if c.Traits().Platform == platform {
			return c, nil
		}
	}
	return nil, unknownCloud(platform)
}

// Of returns the cloud of a platform. For an unknown platform the result refuses every spec, and resolves none.
func Of(platform string) Cloud {
	c, err := Named(platform)
	if err != nil {
		return unknown{platform: platform}
	}
	return c
}

// OfType returns the cloud whose table has a kind. For an unknown type the result is as from Of.
func OfType(typ string) Cloud {
	for _, c := range registered {
		if _, declared := c.Traits().Kinds[typ]; declared {
			return c
		}
	}
	return unknown{}
}

// OfProvider returns the cloud whose Pulumi provider has a type token.
func OfProvider(token string) (Cloud, bool) {
	for _, c := range registered {
		if token == "pulumi:providers:"+c.Traits().Plugin {
			return c, true
		}
	}
	return nil, false
}

// AllKinds joins the tables of all clouds. The result is the caller's to change.
func AllKinds() map[string]Kind {
	all := map[string]Kind{}
	for _, c := range registered {
		maps.Copy(all, c.Traits().Kinds)
	}
	return all
}

// LookupKind returns the row of a type, and whether some cloud's table has one.
func LookupKind(typ string) (Kind, bool) {
	kind, declared := OfType(typ).Traits().Kinds[typ]
	return kind, declared
}

// KindOf returns the row of a type, or the zero value for a type that berth never declares.
func KindOf(typ string) Kind {
	kind, _ := LookupKind(typ)
	return kind
}

// TypeOf is the key of a type token in the tables of kinds.
func TypeOf(token string) string {
	for _, c := range registered {
		token = c.TypeOf(token)
	}
	return token
}

// PartOf is the part that the component with a type token declares, or "" for any other token.
func PartOf(component string) spec.Part {
	for _, c := range registered {
		if part, known := c.Traits().Parts[component]; known {
			return part
		}
	}
	return ""
}

// ProviderEnvironment holds the variables that the clouds' providers need, given those of the server.
func ProviderEnvironment(getenv func(string) string) map[string]string {
	variables := map[string]string{}
	for _, c := range registered {
		maps.Copy(variables, c.Environment(getenv))
	}
	return variables
}
