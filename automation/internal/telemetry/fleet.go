package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// fleet counts from the database at each scrape, so every server gives the same figures.
type fleet struct{ store *store.Store }

var (
	clustersMetric = prometheus.NewDesc("berth_clusters", "Clusters by condition.", []string{"condition", "status", "reason"}, nil)
	driftMetric    = prometheus.NewDesc("berth_drifted_clusters", "Clusters that differ from their spec.", nil, nil)
	addedMetric    = prometheus.NewDesc("berth_clusters_with_additions", "Clusters with drift of the kind added: access that others widened, or strays.", nil, nil)
	queueMetric    = prometheus.NewDesc("berth_queue_depth", "Clusters and previews that have work due and no worker.", nil, nil)
	delayMetric    = prometheus.NewDesc("berth_quiet_check_delay_seconds", "How long the most overdue quiet drift check has been due.", nil, nil)
	orphansMetric  = prometheus.NewDesc("berth_orphaned_clusters", "Deleted clusters that left resources behind.", nil, nil)
)

func (fleet) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{clustersMetric, driftMetric, addedMetric, queueMetric, delayMetric, orphansMetric} {
		out <- metric
	}
}

func (f fleet) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	census, err := f.store.Census(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(clustersMetric, err)
		return
	}
	gauge := func(metric *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, float64(value), labels...)
	}
	for condition, count := range census.Conditions {
		gauge(clustersMetric, count, condition.Type, condition.Status, condition.Reason)
	}
	gauge(driftMetric, census.Conditions[store.ConditionKey{Type: status.Drifted, Status: string(status.True), Reason: status.ReasonDriftDetected}])
	gauge(addedMetric, census.WithAdditions)
	gauge(queueMetric, census.Waiting)
	gauge(delayMetric, int(census.LookDelay.Seconds()))
	gauge(orphansMetric, census.Orphaned)
}
