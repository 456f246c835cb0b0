package automation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// CheckState reads from the state backend as a worker would.
func (c Config) CheckState() error {
	e, err := c.prepare()
	if err != nil {
		return err
	}
	session, err := e.OpenAside("berth.doctor", fmt.Sprint(time.Now().UnixNano()), run.Bystander{})
	if err != nil {
		return fmt.Errorf("opening a trial stack: %w", err)
	}
	_, err = session.Load()
	if failure, ok := errors.AsType[*cloud.Failure](err); ok {
		err = fmt.Errorf("%s: %s", failure.Message, c.redactor().Replace(failure.Detail))
	}
	return errors.Join(err, session.Close())
}

// CheckAccess gets every set of credentials that a valid cluster needs, and makes sure of its account.
func (c Config) CheckAccess(ctx context.Context, cluster spec.Cluster) (err error) {
	s := cloud.Defaulted(cluster.Name, cluster.Spec)
	accounts := inspect.NewAccounts(c.Cloud)
	accesses := s.Accesses()
	for _, purpose := range slices.Sorted(maps.Keys(accesses)) {
		if !s.Uses(purpose) {
			continue
		}
		if _, failure := accounts.Open(ctx, purpose, accesses[purpose]); failure != nil {
			err = errors.Join(err, errors.New(failure.Message))
		}
	}
	return err
}
