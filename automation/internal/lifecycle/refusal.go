package lifecycle

import (
	"fmt"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Refusal is why a request is not accepted.
type Refusal struct {
	Code    string
	Message string
	Faults  spec.Faults
	// Concealed is the true reason, where the caller is only told that there is no such cluster. It is for the audit record.
	Concealed string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse makes a refusal.
func Refuse(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid is the refusal of a faulty document.
func Invalid(faults spec.Faults) *Refusal {
	return &Refusal{Code: status.CodeInvalid, Message: faults.Error(), Faults: faults}
}

// NoCluster is the refusal for a cluster that does not exist, or is hidden from the caller.
func NoCluster(name string) *Refusal {
	return Refuse(status.CodeNotFound, "there is no cluster %q", name)
}

// Lasts reports whether waiting would not mend the refusal.
func (r *Refusal) Lasts() bool { return r.Code != status.CodeUnavailable }
