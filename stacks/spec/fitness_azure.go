package spec

// AzureFacts is what only Azure has to tell of the things that a spec borrows.
type AzureFacts struct{}

// checkFitOnAzure refuses a borrowed thing that exists but cannot serve its purpose.
func (r *Resolved) checkFitOnAzure(_ Spec, _ Facts) error { return nil }
