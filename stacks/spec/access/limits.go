package access

// Limit names one of the lists in a grant.
type Limit int

// The limits that a cloud's part of a spec can come under.
const (
	Accounts Limit = iota + 1
	Subscriptions
	ClientIDs
	Policies
)

// InlinePolicies is the entry of Policies that allows inline policies. They can grant whatever a managed one can.
const InlinePolicies = "inline"

// List returns what a grant allows under a limit, and whether that limit is set at all. A grant that lists the
// accounts of one cloud allows none of any other. An unknown limit is taken for such a list, and allows nothing.
func (g Grant) List(limit Limit) (allowed []string, limited bool) {
	placed := g.Accounts != nil || g.Subscriptions != nil
	switch limit {
	case Accounts:
		return g.Accounts, placed
	case Subscriptions:
		return g.Subscriptions, placed
	case ClientIDs:
		return g.ClientIDs, g.ClientIDs != nil
	case Policies:
		return g.Policies, g.Policies != nil
	}
	return nil, placed
}

// IsThumbprint reports whether an entry of Issuers is a certificate's thumbprint, and not a URL.
func IsThumbprint(entry string) bool { return thumbprintForm.MatchString(entry) }
