// Package armid reads Azure IDs that are Pulumi inputs. What it returns depends on the same resources as the ID.
package armid

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/arm"
)

// Map applies a function to an ID.
func Map(id pulumi.StringInput, f func(arm.ID) string) pulumi.StringOutput {
	return id.ToStringOutput().ApplyT(func(text string) string { return f(arm.ID(text)) }).(pulumi.StringOutput) //nolint:forcetypeassert // It follows from the callback's type.
}

// Name is the resource's own name.
func Name(id pulumi.StringInput) pulumi.StringOutput { return Map(id, arm.ID.Name) }

// Group is the name of the resource's group.
func Group(id pulumi.StringInput) pulumi.StringOutput { return Map(id, arm.ID.GroupName) }
