// Command kubernetes serves Pulumi's Kubernetes provider. The provider's own main package embeds a
// generated schema that its Go module does not ship, and a running provider has no need of it.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

func main() {
	provider.Serve("kubernetes", "4.24.0", []byte("{}"), []byte("{}"))
}
