package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth-infra/berth/automation/internal/kube"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/components/plan/names"
)

const (
	announceEvery = 15 * time.Second
	// A replica that has been silent for peerAlive is no longer counted on for work. Its settings count for
	// peerRemembered, so that its restart is no moment at which the others delete what it would keep.
	peerAlive      = time.Minute
	peerRemembered = time.Hour
)

// Settings are a server's flags that should be the same on every replica, with what tells the replicas apart.
type Settings struct {
	// Shared is false for SQLite, where a server has no peers.
	Shared bool
	// DataDir tells apart the servers of one host.
	DataDir string

	Kubeconfig, InfrastructureContext        string
	KeepTagPrefixes, AutoApprove, HubDrivers []string
	Retention, CleanupTimeout, DeleteTimeout time.Duration
	DriftInterval, FullCheckInterval         time.Duration
}

// Replicas keeps a server whose flags differ from its peers' from losing what they would keep. Refusing to
// start would do that too, but then no flag could be changed one replica at a time.
type Replicas struct {
	settings Settings
	store    *store.Store
	log      *slog.Logger
	id, host string

	mu    sync.Mutex
	peers []store.Replica
}

// OpenReplicas reads the settings of this server's peers.
func OpenReplicas(ctx context.Context, settings Settings, db *store.Store, log *slog.Logger) (*Replicas, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming this host: %w", err)
	}
	r := &Replicas{settings: settings, store: db, log: log, id: names.Hash(host, settings.DataDir), host: host}
	return r, r.refresh(ctx)
}

func (r *Replicas) self() store.Replica {
	s := r.settings
	sorted := func(values []string) string { return strings.Join(slices.Sorted(slices.Values(values)), ",") }
	contexts := kube.Contexts(s.Kubeconfig)
	return store.Replica{
		ID: r.id, Host: r.host, KeepTagPrefixes: s.KeepTagPrefixes, Retention: s.Retention, Contexts: contexts,
		Flags: map[string]string{
			"--keep-tag-prefix":        sorted(s.KeepTagPrefixes),
			"--retention":              s.Retention.String(),
			"--kubeconfig":             sorted(contexts),
			"--auto-approve-arn":       sorted(s.AutoApprove),
			"--hub-drivers":            sorted(s.HubDrivers),
			"--infrastructure-context": s.InfrastructureContext,
			"--drift-interval":         s.DriftInterval.String(),
			"--full-check-interval":    s.FullCheckInterval.String(),
			"--cleanup-timeout":        s.CleanupTimeout.String(),
			"--delete-timeout":         s.DeleteTimeout.String(),
		},
	}
}

func (r *Replicas) refresh(ctx context.Context) error {
	if !r.settings.Shared {
		return nil
	}
	peers, err := r.store.Peers(ctx, r.id)
	if err != nil {
		return fmt.Errorf("reading the peers' settings: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.peers = peers
	return nil
}

func (r *Replicas) known() []store.Replica {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.peers
}

// announce tells the peers of this server's settings until ctx ends, and warns once of each difference.
func (r *Replicas) announce(ctx context.Context) {
	if !r.settings.Shared {
		return
	}
	ticker := time.NewTicker(announceEvery)
	defer ticker.Stop()
	warned := map[string]string{}
	for {
		self := r.self()
		err := errors.Join(r.store.Announce(ctx, self, peerRemembered), r.refresh(ctx))
		if err != nil && ctx.Err() == nil {
			r.log.Error("could not compare settings with the other replicas", "error", err)
		}
		for _, peer := range r.known() {
			flags := differingFlags(self, peer)
			if flags != "" && flags != warned[peer.ID] && peer.Silent < peerAlive {
				r.log.Warn("another replica has other settings; give all the same", "host", peer.Host, "flags", flags)
				warned[peer.ID] = flags
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func differingFlags(self, peer store.Replica) string {
	flags := slices.DeleteFunc(slices.Sorted(maps.Keys(self.Flags)), func(name string) bool { return self.Flags[name] == peer.Flags[name] })
	return strings.Join(flags, " ")
}

// KeepTagPrefixes are those of every replica.
func (r *Replicas) KeepTagPrefixes() []string {
	prefixes := slices.Clone(r.settings.KeepTagPrefixes)
	for _, peer := range r.known() {
		prefixes = append(prefixes, peer.KeepTagPrefixes...)
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

// retention is the longest of any replica.
func (r *Replicas) retention() time.Duration {
	longest := r.settings.Retention
	for _, peer := range r.known() {
		longest = max(longest, peer.Retention)
	}
	return longest
}

// defersToPeer reports whether this server should not work on a cluster. It comes before each attempt, and brings
// the peers' settings up to date. A server that cannot learn them defers too, and a later sweep finds the cluster.
func (r *Replicas) defersToPeer(ctx context.Context, name string) bool {
	passed, err := r.passOn(ctx, name)
	if err != nil && ctx.Err() == nil {
		r.log.Error("could not compare settings with the other replicas; the cluster will be tried again", "cluster", name, "error", err)
	}
	return passed || err != nil
}

// passOn gives a cluster back if a peer has the contexts of its Kubernetes objects and this server does not,
// since this server would give those objects up.
func (r *Replicas) passOn(ctx context.Context, name string) (bool, error) {
	if err := r.refresh(ctx); err != nil || len(r.known()) == 0 {
		return false, err
	}
	record, err := r.store.Record(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading the cluster: %w", err)
	}
	owner, ok := record.(lifecycle.StackRecord)
	if !ok {
		return false, nil // A preview writes no objects.
	}
	hasContexts := func(replica store.Replica) bool {
		for _, object := range owner.Owned().Sync.Known {
			if !slices.Contains(replica.Contexts, object.Context) {
				return false
			}
		}
		return replica.Silent < peerAlive
	}
	if hasContexts(r.self()) || !slices.ContainsFunc(r.known(), hasContexts) {
		return false, nil
	}
	return true, r.store.PassOn(ctx, name)
}
