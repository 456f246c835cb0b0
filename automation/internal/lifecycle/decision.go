package lifecycle

// Decision is a grant or a withdrawal of access that must outlive a restore of the database. Neither kind
// raises a cluster's generation, so a stack's stamp cannot tell that the database has lost it.
type Decision struct {
	// At orders the decisions on one subject. It is a time in Unix nanoseconds, or Undated.
	At int64 `json:"at"`
	// Revoked is the digest of a revoked token's secret.
	Revoked string `json:"revoked,omitempty"`
	// Otherwise the decision is on the hub registration of the cluster with this name and UID.
	Cluster string     `json:"cluster,omitempty"`
	UID     string     `json:"uid,omitempty"`
	Hub     Acceptance `json:"hub,omitzero"`
}

// Undated comes before every time. It is for a pattern's decision, which holds only where nobody has decided,
// and for a decision that the store finds in a migrated record.
const Undated = 1

// Subject is what the decision is about.
func (d Decision) Subject() string {
	if d.Revoked != "" {
		return "token " + d.Revoked
	}
	return "hub " + d.UID
}

// HubDecision is the cluster's acceptance as an undated decision.
func (c *Cluster) HubDecision() Decision {
	return Decision{At: Undated, Cluster: c.Name, UID: c.UID, Hub: c.Hub}
}

// Reconcile compares the decisions in the state backend's ledger with those in the database. The database
// is written first, so it lacks none of the ledger's unless it is from a backup.
func Reconcile(ledger, database []Decision) (lost, unkept []Decision) {
	stored := map[string]Decision{}
	for _, d := range database {
		stored[d.Subject()] = d
	}
	for _, d := range ledger {
		known := stored[d.Subject()]
		if known.At > d.At {
			continue
		}
		if known != d {
			lost = append(lost, d)
		}
		delete(stored, d.Subject())
	}
	for _, d := range database {
		if _, newer := stored[d.Subject()]; newer {
			unkept = append(unkept, d)
		}
	}
	return lost, unkept
}
