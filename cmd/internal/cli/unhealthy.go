package cli

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// cause is one kind of trouble, with the clusters that have it.
type cause struct {
	Condition string     `json:"condition"`
	Reason    string     `json:"reason"`
	Clusters  []affected `json:"clusters"`
}

type affected struct {
	Name    string `json:"name"`
	Message string `json:"message"`
}

// trouble returns a cluster's gravest condition that is neither healthy nor merely in progress. The console has the
// same rule.
func trouble(conditions status.Conditions) (status.Condition, bool) {
	// An alarm means trouble when it is true, and it names the cause of whatever else is wrong.
	alarms := []string{status.Stalled, status.DeletionBlocked}
	for _, typ := range alarms {
		if alarm := conditions.Get(typ); alarm.Status == status.True {
			return alarm, true
		}
	}
	harmless := []string{status.ReasonProgressing, status.ReasonDeleting, status.ReasonNotChecked, status.ReasonManagedExternally, status.ReasonDenied}
	for _, c := range conditions {
		if slices.Contains(alarms, c.Type) || c.Type == status.Reconciling || slices.Contains(harmless, c.Reason) {
			continue
		}
		healthy := status.True
		if c.Type == status.Drifted {
			healthy = status.False
		}
		if c.Status != healthy {
			return c, true
		}
	}
	return status.Condition{}, false
}

// troubleMessage returns a condition's message, followed by the first addition in the cluster's drift. Additions are
// spelled out because they may let others in.
func troubleMessage(cluster api.Cluster, c status.Condition) string {
	i := slices.IndexFunc(cluster.Status.Drift, func(d status.Drift) bool { return d.Kind == status.DriftAdded })
	if i < 0 || strings.Contains(c.Message, cluster.Status.Drift[i].Message) {
		return c.Message
	}
	return c.Message + "; added: " + cluster.Status.Drift[i].Message
}

func (r *remote) listUnhealthy(labels []string) error {
	clusters, err := r.List(r.Context(), labels...)
	if err != nil {
		return err
	}
	causes := []cause{}
	for _, cluster := range clusters {
		c, troubled := trouble(cluster.Status.Conditions)
		if !troubled {
			continue
		}
		i := slices.IndexFunc(causes, func(known cause) bool { return known.Condition == c.Type && known.Reason == c.Reason })
		if i < 0 {
			i = len(causes)
			causes = append(causes, cause{Condition: c.Type, Reason: c.Reason})
		}
		causes[i].Clusters = append(causes[i].Clusters, affected{Name: cluster.Name, Message: troubleMessage(cluster, c)})
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(len(b.Clusters), len(a.Clusters)) })
	return printPage(r, causes, func(w io.Writer) {
		if len(causes) == 0 {
			printf(w, "none of %d clusters is in trouble\n", len(clusters))
		}
		for _, c := range causes {
			printf(w, "%s: %s (%d)\n", c.Condition, c.Reason, len(c.Clusters))
			var rows [][]string
			for _, cluster := range c.Clusters {
				rows = append(rows, []string{"  " + cluster.Name, cluster.Message})
			}
			printTable(w, rows)
		}
	})
}
