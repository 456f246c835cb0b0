package program

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// InputsOf gives the fields of an SDK's arguments that are set, under the provider's names.
func InputsOf(props pulumi.Input) pulumi.Map {
	inputs := pulumi.Map{}
	fields := reflect.Indirect(reflect.ValueOf(props))
	for _, field := range reflect.VisibleFields(props.ElementType()) {
		if input, set := fields.FieldByName(field.Name).Interface().(pulumi.Input); set {
			inputs[field.Tag.Get("pulumi")] = input
		}
	}
	return inputs
}
