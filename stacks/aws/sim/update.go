package sim

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// update sends only what differs between olds and news, as the real provider does, so that it leaves
// alone a change that the state has not seen.
func (c *backend) update(ctx context.Context, who caller, typ, id string, olds, news sandbox.Properties) (updated *sandbox.Resource, err error) {
	var refused error
	err = c.onStored(ctx, who, sandbox.OpUpdate, typ, id, func(t *tx, r *sandbox.Resource) error {
		if r == nil {
			return refuse(kinds[typ].notFound, "%s does not exist", id)
		}
		updated = r
		t.Log(sandbox.OpUpdate, r, who.principal)
		paths := kinds[typ].differences(olds, news)
		firstTag := slices.IndexFunc(paths, func(path string) bool { return strings.HasPrefix(path, "tags.") })
		if firstTag <= 0 {
			return t.write(who, r, paths, news)
		}
		// The AWS provider writes the tags first, in a call of their own, so they stay if the rest is refused.
		if err := t.write(who, r, paths[firstTag:], news); err != nil {
			return err
		}
		refused = t.write(who, r, paths[:firstTag], news)
		return nil
	})
	return updated, cmp.Or(err, refused)
}

// write gives some paths of a stored resource the values that they have in news, if the rules allow it.
func (t *tx) write(who caller, r *sandbox.Resource, paths []string, news sandbox.Properties) error {
	before := r.Properties.Clone()
	for _, path := range paths {
		if key, ok := strings.CutPrefix(path, "tags."); ok {
			r.Properties.Put(path, news.Object("tags")[key])
		} else {
			r.Properties.Put(path, news[path])
		}
	}
	return (&change{tx: t, Resource: r, who: who, old: before}).apply()
}
