package sandbox

import (
	"context"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

func (subscription) Marked(context.Context, inspect.Mark) ([]inspect.Marked, error) { return nil, nil }

func (subscription) Grants(context.Context, spec.Standing) ([]inspect.Attachment, error) {
	return nil, nil
}

func (subscription) Dependents(context.Context, spec.Standing) ([]inspect.Attachment, error) {
	return nil, nil
}

func (subscription) Detach(context.Context, spec.Standing, inspect.Attachment) error { return nil }
