package budget

import "github.com/prometheus/client_golang/prometheus"

func (b *Budget) register(metrics prometheus.Registerer) {
	gauge := func(name, help string, labels prometheus.Labels, read func() float64) {
		metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 {
			b.mu.Lock()
			defer b.mu.Unlock()
			return read()
		}))
	}
	gauge("gateway_memory_budget_bytes", "The memory budget.", nil, func() float64 { return float64(b.options.Limit) })
	gauge("gateway_memory_largest_bytes", "The most that one request or operation has asked for.", nil, func() float64 { return float64(b.largest) })
	for name, l := range map[string]*lane{"bodies": &b.bodies, "requests": &b.requests, "operations": &b.operations, "large": &b.large} {
		labels := prometheus.Labels{"lane": name}
		gauge("gateway_memory_reserved_bytes", "Memory that running work has reserved.", labels, func() float64 { return float64(l.reserved) })
		gauge("gateway_memory_waiters", "Requests and operations that wait for memory.", labels, func() float64 { return float64(l.waiters()) })
	}
}
