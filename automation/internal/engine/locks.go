package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// lock is one lock on a stack. Pulumi's locks never expire.
type lock struct {
	User  string    `json:"username"`
	Host  string    `json:"hostname"`
	PID   int       `json:"pid"`
	Since time.Time `json:"timestamp"`
}

func (l lock) process() lifecycle.Process {
	return lifecycle.Process{Host: l.Host, PID: l.PID, Started: l.Since}
}

var lockLine = regexp.MustCompile(`created by (.*)@(\S+) \(pid (\d+)\) at (\S+)`)

// locksIn reads the locks from the CLI's complaint, which is the only way to see them on every backend.
func locksIn(result Result) []lock {
	var locks []lock
	for _, f := range result.Failures {
		for _, match := range lockLine.FindAllStringSubmatch(f.Detail, -1) {
			l := lock{User: match[1], Host: match[2]}
			l.PID, _ = strconv.Atoi(match[3])
			l.Since, _ = time.Parse(time.RFC3339, match[4]) // A lock with no time is never taken for ours.
			locks = append(locks, l)
		}
	}
	return locks
}

// runLocked runs a job that takes the stack's lock. A lock in its way is broken only if one of berth's own
// processes took it: those processes are dead, since this session holds the lease.
func (s *Session) runLocked(ctx context.Context, j job) Result {
	if failure := s.checkPassphrase(); failure != nil {
		return Result{Failures: []cloud.Failure{*failure}}
	}
	if dir, ok := s.engine.local(); ok {
		if err := errors.Join(dir.breakLocks(s.stack, s.recorder), dir.removeTornAttributes(s.stack)); err != nil {
			return Result{Failures: []cloud.Failure{interruption(err.Error())}}
		}
	}
	result := s.execute(ctx, j)
	locks := locksIn(result)
	if len(locks) == 0 {
		return result
	}
	var holders []string
	for _, l := range locks {
		if !s.recorder.Took(l.process()) {
			holders = append(holders, fmt.Sprintf("%s@%s (pid %d) since %s", l.User, l.Host, l.PID, l.Since.UTC().Format(time.RFC3339)))
		}
	}
	if len(holders) > 0 {
		message := fmt.Sprintf("the stack is locked by %s; berth goes on when they are done, or once they have run pulumi cancel", strings.Join(holders, " and "))
		return Result{Failures: []cloud.Failure{{Code: status.ReasonStackLocked, Message: message}}}
	}
	// pulumi cancel removes every lock, but nobody else can have taken a lock while berth's stood.
	if result := s.execute(ctx, job{Request: Request{Action: unlock}}); !result.OK() {
		return result
	}
	return s.execute(ctx, j)
}
