package automation

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/berth-infra/berth/automation/internal/store"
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

// SessionKey is a secret that all servers on the database share, for sealing what they give to browsers.
func (s *Service) SessionKey() [sha256.Size]byte { return s.sessionKey }

// loadSessionKey returns the database's session key, which the first server on the database makes.
func loadSessionKey(ctx context.Context, db *store.Store) ([sha256.Size]byte, error) {
	key, err := db.Pin(ctx, "session key", rand.Text()+rand.Text())
	if err != nil {
		return [sha256.Size]byte{}, fmt.Errorf("reading the session key: %w", err)
	}
	return sha256.Sum256([]byte(key)), nil
}
