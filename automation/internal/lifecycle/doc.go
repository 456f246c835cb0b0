// Package lifecycle is the state machine of a cluster. It decides what a request leads to, what runs next, what a
// failure means and what the conditions say. It is pure: time and chance come in as a [Moment], and the effects of a
// change go out in an [Outbox], which the store commits together with the record.
//
// # Records
//
// There are three kinds of [Record]: a [Cluster], the [Tombstone] of a deleted cluster that left resources behind, and
// a [Preview]. Each has a [Queue] of operations. A cluster's state is not a field. [Cluster.Conclude] derives it from
// the record, as conditions:
//
//	             Apply
//	(no record) -------> Progressing <-------------------------------------+
//	                        |                                              |
//	                        +-- the up succeeds ------> Ready ----- Apply -+
//	                        +-- persistent failure ---> Retrying - backoff +
//	                        +-- stalling failure -----> Stalled --- Apply -+
//	                        +-- Cancel ---------------> Cancelled - Apply -+
//
//	             Delete
//	(any state) -------> Deleting
//	                        +-- nothing is left ------> (no record)
//	                        +-- Cancel, or refused ---> (the earlier state, or Cancelled once it has deleted)
//	                        +-- a deadline passes ----> Tombstone -- nothing is left, or abandoned --> (no record)
//	                                                     |     ^
//	                                                     +-----+ a retry leaves something
//
// A repair leads to Progressing as Apply does. A refresh stalls a ready cluster whose network has vanished.
//
// # Operations
//
// An operation does one [Action]. Only the first in a queue runs, in attempts that a worker starts with Begin and
// ends with Finish:
//
//	        Begin
//	queued -------> running --+-- Finish without a failure ---------------> succeeded
//	   |             ^        +-- another failure, or the last attempt ---> failed
//	   |             +--------+   a transient failure, a crash, a shutdown
//	   |                      |
//	   +----------------------+-- Cancel ---------------------------------> cancelled
//	                          +-- a newer operation does its work --------> superseded
package lifecycle
