package drift

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
)

// countLimit keeps a database that is out of reach from holding up the other metrics.
const countLimit = 2 * time.Second

var deploymentsByState = prometheus.NewDesc("gateway_drift_deployments",
	"Deployments by the result of their latest drift check. Every replica gives the same.", []string{"project", "state"}, nil)

// Describe is part of prometheus.Collector.
func (c *Checker) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- deploymentsByState }

// Collect counts the stored results.
func (c *Checker) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), countLimit)
	defer cancel()
	counts, err := c.Store.DriftCounts(ctx)
	if err != nil {
		c.Log.Warn("cannot count the results of drift checks", zap.Error(err))
	}
	for _, count := range counts {
		// A project whose name is not UTF-8 can be no label.
		if metric, err := prometheus.NewConstMetric(deploymentsByState, prometheus.GaugeValue, float64(count.Deployments), count.Project, count.State); err == nil {
			metrics <- metric
		}
	}
}
