package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The calls that a fault can strike.
const (
	OpCreate = "create"
	OpRead   = "read"
	OpUpdate = "update"
	OpDelete = "delete"
	OpAssume = "assume"
)

// opFinish is the calls of a create that follow the one that makes the resource.
const opFinish = "finish"

const injected = "injected by a sandbox fault"

// Fault makes calls fail, dawdle or hang.
type Fault struct {
	Op   string `json:"op"`
	Type string `json:"type,omitempty"`
	// ID narrows it to one resource or, with OpAssume, one role.
	ID string `json:"id,omitempty"`
	// Match narrows it to resources with these values. A key may be a dotted path.
	Match map[string]string `json:"match,omitempty"`

	Error string        `json:"error,omitempty"`
	Delay time.Duration `json:"delay,omitempty"`
	// RetryAfter is the wait that an error on Azure asks for.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	// Hang lets the call take effect and then never replies.
	Hang bool `json:"hang,omitempty"`
	// Partway strikes a create on AWS once the resource has an ID, and before the calls that complete it.
	// An error or a hang then leaves it half-made, and an error leaves a NAT gateway in the state failed.
	// On Azure it is the error of a create or update that was accepted, and leaves the provisioning state Failed.
	Partway bool `json:"partway,omitempty"`
	// Times is how often it strikes. Zero is until it is cleared.
	Times int `json:"times,omitempty"`

	Seq int64 `json:"seq,omitempty"`
}

// AddFault arms a fault.
func (c *Cloud) AddFault(ctx context.Context, f Fault) error {
	f.Type = storedType(f.Type)
	effects := len(slices.DeleteFunc([]bool{f.Error != "", f.Delay > 0, f.Hang}, func(set bool) bool { return !set }))
	switch {
	case !slices.Contains([]string{OpCreate, OpRead, OpUpdate, OpDelete, OpAssume}, f.Op):
		return fmt.Errorf("--op %q is not known; use create, read, update, delete or assume", f.Op)
	case f.Op == OpAssume && f.ID == "":
		return errors.New("--op assume needs --id with the role's ARN")
	case f.Op != OpAssume && kinds[f.Type] == nil:
		return unknownType(f.Type)
	case effects != 1:
		return errors.New("give exactly one of --error, --delay and --hang")
	case f.Partway && !onAzure(f.Type) && f.Op != OpCreate:
		return errors.New("--partway on AWS needs --op create")
	case f.Partway && onAzure(f.Type) && (f.Error == "" || f.Op != OpCreate && f.Op != OpUpdate || !kinds[f.Type].arm.polled):
		return errors.New("--partway on Azure needs --error, --op create or update, and a type that has a provisioning state")
	case f.Times < 0:
		return errors.New("--times is negative; leave it out for a fault that stays")
	}
	return c.atomically(ctx, func(t *tx) error {
		t.exec(`INSERT INTO faults (doc) VALUES (?)`, encode(f))
		return nil
	})
}

// Faults lists the faults that are armed.
func (c *Cloud) Faults(ctx context.Context) (list []Fault, err error) {
	err = c.atomically(ctx, func(t *tx) error {
		list = documents[Fault](t, `SELECT doc FROM faults ORDER BY seq`)
		return nil
	})
	return list, err
}

// ClearFaults disarms every fault. A call that already hangs goes on hanging.
func (c *Cloud) ClearFaults(ctx context.Context) error {
	_, err := c.db.ExecContext(ctx, `DELETE FROM faults`)
	return err
}

// SetLatency makes each write take scale times as long as it does in the cloud. Zero makes them instant.
func (c *Cloud) SetLatency(ctx context.Context, scale float64) error {
	if scale < 0 {
		return errors.New("--scale is negative; give a factor such as 0.1")
	}
	_, err := c.db.ExecContext(ctx, `INSERT INTO settings VALUES ('latency', ?) ON CONFLICT DO UPDATE SET value = excluded.value`, scale)
	return err
}

// Latency is how long a write to a known type takes at a scale of one.
func Latency(op, typ string) time.Duration { return kinds[typ].takes(op) }

func (f Fault) strikes(op string, r *Resource) bool {
	aim := f.Op
	if f.Partway && !onAzure(f.Type) {
		aim = opFinish
	}
	if aim != op || op != OpAssume && f.Type != r.Type || f.ID != "" && f.ID != r.ID && f.ID != r.Properties.Text("arn") {
		return false
	}
	for path, want := range f.Match {
		if !slices.ContainsFunc(r.Properties.values(path), func(got any) bool { return fmt.Sprint(got) == strings.Trim(want, `"`) }) {
			return false
		}
	}
	return true
}

// call makes one call about some resources, subject to faults and latency. Like a real cloud it does not
// stop halfway when the caller goes away.
func (c *Cloud) call(ctx context.Context, op string, about []*Resource, effect func(*tx) error) error {
	var fault Fault
	var scale float64
	err := c.atomically(ctx, func(t *tx) error {
		fault = t.spendFault(op, about)
		for _, setting := range documents[float64](t, `SELECT CAST(value AS TEXT) FROM settings WHERE name = 'latency'`) {
			scale = setting
		}
		return nil
	})
	if err != nil {
		return err
	}
	wait := fault.Delay
	if k := kinds[about[0].Type]; k != nil && op != OpRead {
		wait += time.Duration(scale * float64(k.takes(op)))
	}
	// Azure's provider stops waiting for a write when it is cancelled. AWS's does not.
	reads, azure := op == OpRead || op == OpAssume, onAzure(about[0].Type)
	var interrupted <-chan struct{}
	if reads || azure {
		interrupted = ctx.Done()
	}
	select {
	case <-time.After(wait):
	case <-interrupted:
	}
	switch {
	case reads && ctx.Err() != nil:
		return ctx.Err()
	case fault.Error != "" && azure:
		return fault.azureError()
	case fault.Error != "":
		// As in an SDK's error, a text that follows the code is part of the message.
		code, text, _ := strings.Cut(fault.Error, ": ")
		return refuse(code, "%s", cmp.Or(text, injected))
	}
	err = c.atomically(context.WithoutCancel(ctx), effect)
	if fault.Hang || azure && ctx.Err() != nil {
		<-ctx.Done()
		return ctx.Err()
	}
	return err
}

func (t *tx) spendFault(op string, about []*Resource) Fault {
	for _, f := range documents[Fault](t, `SELECT json_set(doc, '$.seq', seq) FROM faults ORDER BY seq`) {
		if !slices.ContainsFunc(about, func(r *Resource) bool { return f.strikes(op, r) }) {
			continue
		}
		if f.Times == 1 {
			t.exec(`DELETE FROM faults WHERE seq = ?`, f.Seq)
		} else if f.Times > 1 {
			t.exec(`UPDATE faults SET doc = json_set(doc, '$.times', ?) WHERE seq = ?`, f.Times-1, f.Seq)
		}
		return f
	}
	return Fault{}
}
