package automation

import (
	"context"
	"fmt"
	"time"
)

// BeginSession records a session of the console for all servers on the database. id must be random.
func (s *Service) BeginSession(ctx context.Context, id, caller string, life time.Duration) error {
	if err := s.store.AddSession(ctx, id, caller, life); err != nil {
		return fmt.Errorf("storing a session: %w", err)
	}
	return nil
}

// HasSession reports whether a session has begun, and has neither ended nor run out.
func (s *Service) HasSession(ctx context.Context, id string) (bool, error) {
	live, err := s.store.HasSession(ctx, id)
	if err != nil {
		return false, fmt.Errorf("looking up a session: %w", err)
	}
	return live, nil
}

// EndSession ends a session on every server.
func (s *Service) EndSession(ctx context.Context, id string) error {
	if err := s.store.RemoveSession(ctx, id); err != nil {
		return fmt.Errorf("ending a session: %w", err)
	}
	return nil
}
