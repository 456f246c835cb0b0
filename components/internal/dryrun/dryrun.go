// Package dryrun runs the components' examples without an engine or a cloud.
package dryrun

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Run stands in for pulumi.Run, and prints the name of each cloud resource that a program declares.
func Run(program pulumi.RunFunc) {
	var m mocks
	if err := pulumi.RunErr(program, pulumi.WithMocks("example", "dev", &m), func(info *pulumi.RunInfo) { info.DryRun = true }); err != nil {
		fmt.Println(err)
	}
	fmt.Println(strings.Join(slices.Sorted(slices.Values(m.names)), "\n"))
}

type mocks struct {
	mu    sync.Mutex
	names []string
}

func (*mocks) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return resource.PropertyMap{}, nil
}

func (m *mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if args.Custom {
		m.names = append(m.names, args.Name)
	}
	return "", args.Inputs, nil
}
