package cli

import (
	"cmp"
	"io"
	"slices"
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

func (r *remote) listUnhealthy(labels []string) error {
	clusters, err := r.List(r.Context(), labels...)
	if err != nil {
		return err
	}
	causes := []cause{}
	for _, cluster := range clusters {
		c := cluster.Status.Conditions.Gravest()
		if !c.Health().Troubled() {
			continue
		}
		i := slices.IndexFunc(causes, func(known cause) bool { return known.Condition == c.Type && known.Reason == c.Reason })
		if i < 0 {
			i = len(causes)
			causes = append(causes, cause{Condition: c.Type, Reason: c.Reason})
		}
		causes[i].Clusters = append(causes[i].Clusters, affected{Name: cluster.Name, Message: cluster.Status.Explain(c)})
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
