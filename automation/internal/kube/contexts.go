package kube

import (
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
)

// Contexts returns the names of a kubeconfig's contexts, in order. A file that cannot be read has none, and Connect says why.
func Contexts(kubeconfig string) []string {
	if kubeconfig == "" {
		return nil
	}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(loaded.Contexts))
}
