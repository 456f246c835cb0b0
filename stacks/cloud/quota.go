package cloud

// Quota is a limit on how many resources an account may have.
type Quota struct {
	// Name is empty if the error does not tell which quota is used up.
	Name string
	// Otherwise completes the remedy with the ways to need less of the quota.
	Otherwise string
}

// BorrowNetwork is the way around any quota on networks and their gateways.
const BorrowNetwork = "or borrow a network with network.id"

func (q Quota) String() string {
	text := "a quota is used up; raise it"
	if q.Name != "" {
		text = "the quota on " + q.Name + " is used up; raise it"
	}
	if q.Otherwise == "" {
		return text + ", or delete what is no longer needed"
	}
	return text + ", " + q.Otherwise
}
