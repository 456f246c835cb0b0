//go:build emulated

package emulated

import (
	"testing"

	"github.com/berth-infra/berth/test/walk"
)

func TestWalk(t *testing.T) {
	t.Parallel()
	walk.Run(t, newMoto, 4, walk.AWS)
}
