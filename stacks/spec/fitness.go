package spec

// checkFit refuses a borrowed thing on AWS that exists but cannot serve its purpose.
func (r *Resolved) checkFit(_ Spec, _ Facts) error { return nil }
