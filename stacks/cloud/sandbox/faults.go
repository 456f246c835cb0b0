package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Injected is the message of an error that a fault caused.
const Injected = "injected by a sandbox fault"

// Fault makes calls fail, dawdle or hang.
type Fault struct {
	Op   string `json:"op"`
	Type string `json:"type,omitempty"`
	// ID narrows the fault to one resource or, with OpAssume, one role.
	ID string `json:"id,omitempty"`
	// Match narrows the fault to resources with these values. A key may be a dotted path.
	Match map[string]string `json:"match,omitempty"`

	Error string        `json:"error,omitempty"`
	Delay time.Duration `json:"delay,omitempty"`
	// RetryAfter is the wait that the error asks for, on a cloud whose errors can ask for a wait.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	// Hang lets the call take effect and then never replies.
	Hang bool `json:"hang,omitempty"`
	// Partway strikes a write after the cloud has begun it. Each simulation documents what that leaves behind.
	Partway bool `json:"partway,omitempty"`
	// Times is how often the fault strikes. Zero is until it is cleared.
	Times int `json:"times,omitempty"`

	Seq int64 `json:"seq,omitempty"`
}

// AddFault arms a fault.
func (c *Cloud) AddFault(ctx context.Context, f Fault) error {
	api, err := c.apiOfFault(f)
	if err != nil {
		return err
	}
	f.Type = api.profile.storedType(f.Type)
	if f.Op == OpAssume && f.ID == "" {
		return fmt.Errorf("--op assume needs --id with the role's %s", api.profile.LongID.Noun)
	}
	if f.effects() != 1 {
		return errors.New("give exactly one of --error, --delay and --hang")
	}
	if err := api.simulation.CheckFault(f); err != nil {
		return err
	}
	if f.Times < 0 {
		return errors.New("--times is negative; leave it out for a fault that stays")
	}
	return c.atomically(ctx, func(t *Tx) error {
		t.exec(`INSERT INTO faults (doc) VALUES (?)`, Encode(f))
		return nil
	})
}

// apiOfFault returns the API of the simulation whose calls a fault would strike.
func (c *Cloud) apiOfFault(f Fault) (*API, error) {
	switch f.Op {
	case OpCreate, OpRead, OpUpdate, OpDelete:
		return c.apiOfType(f.Type)
	case OpAssume:
		for _, api := range c.apis {
			if api.profile.AssumesRoles {
				return api, nil
			}
		}
		return nil, errors.New("no cloud in the sandbox assumes roles")
	}
	return nil, fmt.Errorf("--op %q is not known; use create, read, update, delete or assume", f.Op)
}

// effects counts how many of an error, a delay and a hang the fault has.
func (f Fault) effects() int {
	count := 0
	for _, set := range []bool{f.Error != "", f.Delay > 0, f.Hang} {
		if set {
			count++
		}
	}
	return count
}

// Faults lists the faults that are armed.
func (c *Cloud) Faults(ctx context.Context) ([]Fault, error) {
	return readAll[Fault](ctx, c, `SELECT doc FROM faults ORDER BY seq`)
}

// ClearFaults disarms every fault. A call that already hangs goes on hanging.
func (c *Cloud) ClearFaults(ctx context.Context) error {
	if _, err := c.db.ExecContext(ctx, `DELETE FROM faults`); err != nil {
		return fmt.Errorf("clearing the sandbox's faults: %w", err)
	}
	return nil
}

// SpendPartwayFault uses one strike of the first partway fault that matches a write, and returns that fault or
// the zero Fault. It is for a simulation whose profile has SpendsPartwayFaults.
func (t *Tx) SpendPartwayFault(op string, r *Resource) Fault {
	return t.spendFault(func(f Fault) bool { return f.Partway && t.matches(f, op, r) })
}

func (t *Tx) spendCallFault(op string, about []*Resource) Fault {
	return t.spendFault(func(f Fault) bool {
		if f.Partway && t.profile.SpendsPartwayFaults {
			return false
		}
		return slices.ContainsFunc(about, func(r *Resource) bool { return t.matches(f, op, r) })
	})
}

func (t *Tx) spendFault(strikes func(Fault) bool) Fault {
	for _, f := range documents[Fault](t, `SELECT json_set(doc, '$.seq', seq) FROM faults ORDER BY seq`) {
		if !strikes(f) {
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

// matches reports whether a fault is aimed at an operation on a resource.
func (t *Tx) matches(f Fault, op string, r *Resource) bool {
	switch {
	case f.Op != op:
		return false
	case op != OpAssume && f.Type != r.Type:
		return false
	case f.ID != "" && !t.profile.identifies(f.ID, r):
		return false
	}
	for path, want := range f.Match {
		isWanted := func(got any) bool { return fmt.Sprint(got) == strings.Trim(want, `"`) }
		if !slices.ContainsFunc(r.Properties.Values(path), isWanted) {
			return false
		}
	}
	return true
}
