package e2e

import (
	"testing"

	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
	"github.com/berth-infra/berth/test/walk"
)

func TestWalk(t *testing.T) {
	t.Parallel()
	walk.Run(t, h.NewSandbox, 6, walk.AWS, walk.Azure)
}

func TestAzureWholeLifeKeepsOthersWrites(t *testing.T) {
	b, _ := startWithPassphrase(t)
	scenarios.AzureLife(t, b)
}
