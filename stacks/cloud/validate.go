package cloud

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-infra/berth/stacks/spec"
)

const (
	maxNameLength = 40
	maxLabels     = 64
)

// History is what validation must know of a cluster that exists.
type History struct {
	// Provisioned is true if the cluster has a network already. Others may have put subnets in it, so only
	// the cloud can tell whether a subnet's name needs a zone.
	Provisioned bool
	// Accepted are the specs that the cluster has or had. What is known not to work is refused only if none of
	// them has the same fault, so that such a cluster can still be changed and deleted.
	Accepted []spec.Spec
}

// Validate returns everything wrong with a new cluster that can be known without asking the cloud.
func Validate(cluster spec.Cluster) spec.Faults { return ValidateChange(cluster, History{}) }

// ValidateChange is Validate for a cluster that may exist already.
func ValidateChange(cluster spec.Cluster, history History) spec.Faults {
	platforms := cluster.Spec.Platforms()
	switch {
	case len(platforms) == 0:
		return validateOnNoCloud(cluster, history)
	case len(platforms) > 1:
		return validateOnSeveralClouds(cluster, history)
	}
	v := &Validator{Spec: Defaulted(cluster.Name, cluster.Spec), History: history}
	v.checkName("name", cluster.Name)
	if v.Under("name") {
		v.Spec = Defaulted("cluster", cluster.Spec) // Defaults that derive from a faulty name would repeat the fault.
	}
	v.checkName("spec.infraId", v.InfraID)
	v.checkLabels(cluster.Labels)
	v.checkOptionalFields(cluster.Spec)
	v.Cloud.Validate(v)
	v.Faults = append(v.Faults, checkTags(v.Spec.Spec, v.Tags)...)
	v.checkKubernetes()
	OneOf(v, "spec.driftPolicy", v.DriftPolicy, spec.DriftReport, spec.DriftRepair)
	if !v.Under("name") {
		v.checkWorkable()
	}
	return v.Faults
}

// checkOptionalFields refuses the fields that would have no effect on the cluster's cloud.
func (v *Validator) checkOptionalFields(written spec.Spec) {
	judged := v.Cloud.OptionalFields(written)
	for _, other := range registered {
		for _, field := range other.OptionalFields(written) {
			if slices.Contains(judged, field) {
				continue
			}
			judged = append(judged, field)
			takesField := func(c Cloud) bool { return slices.Contains(c.OptionalFields(written), field) }
			v.Add(field, "applies only on %s; remove it", titles(takesField))
		}
	}
}

// titles names the chosen clouds for a message.
func titles(chosen func(Cloud) bool) string {
	var list []string
	for _, c := range registered {
		if chosen(c) {
			list = append(list, c.Traits().Title)
		}
	}
	return strings.Join(list, " and ")
}

// checkWorkable refuses what the cloud would make, but HyperShift or Open Cluster Management could not use.
// A fault that an accepted spec has too is let through, so each message holds the value at fault and
// nothing else that can change.
func (v *Validator) checkWorkable() {
	var known spec.Faults
	for _, accepted := range v.Accepted {
		s := Defaulted(v.Name, accepted)
		known = append(known, s.Cloud.Unworkable(s)...)
	}
	for _, fault := range v.Cloud.Unworkable(v.Spec) {
		if !slices.Contains(known, fault) && !v.Under(fault.Field) {
			v.Faults = append(v.Faults, fault)
		}
	}
}

func (v *Validator) checkName(path, name string) {
	switch {
	case name == "":
		v.Add(path, "is required; give a name such as prod-1")
	case len(name) > maxNameLength:
		v.Add(path, "has %d characters; shorten it to %d", len(name), maxNameLength)
	case !isDNSLabel(name):
		v.Add(path, "%q is not a DNS label; use lower-case letters, digits and inner hyphens", name)
	}
}

func (v *Validator) checkLabels(labels map[string]string) {
	v.AtMost("labels", len(labels), maxLabels)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if len(v.Faults) > spec.MaxFaults {
			return // No answer lists more, and apimachinery builds long messages for each faulty label.
		}
		if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(labels[key])) > 0 {
			v.Add("labels."+key, "is not a Kubernetes label; use up to 63 letters, digits and inner - _ . in the key and in the value")
		}
	}
}
