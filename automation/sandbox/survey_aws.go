package sandbox

import (
	"context"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

func (*account) Marked(context.Context, inspect.Mark) ([]inspect.Marked, error) { return nil, nil }

func (*account) Grants(context.Context, spec.Standing) ([]inspect.Attachment, error) { return nil, nil }

func (*account) Dependents(context.Context, spec.Standing) ([]inspect.Attachment, error) {
	return nil, nil
}

func (*account) Detach(context.Context, spec.Standing, inspect.Attachment) error { return nil }
