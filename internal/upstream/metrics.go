package upstream

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	calls    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	retries  *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) (*metrics, error) {
	m := &metrics{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "gateway_upstream_calls_total", Help: "Calls sent upstream. The status is 0 when no reply came.",
		}, []string{"api", "access", "status"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gateway_upstream_call_duration_seconds", Help: "Time from sending a call to the end of its reply.",
		}, []string{"api"}),
		retries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "gateway_upstream_retries_total", Help: "Calls sent again, by the kind of failure.",
		}, []string{"kind"}),
	}
	if registerer == nil {
		return m, nil
	}
	return m, errors.Join(registerer.Register(m.calls), registerer.Register(m.duration), registerer.Register(m.retries))
}

func (m *metrics) observe(call *call, response *Response, took time.Duration) {
	// Callers choose locations, so the host would make an unbounded label. Method ids come from Google.
	api, access, status := "other", "read", "0"
	if name, _, dotted := strings.Cut(call.MethodID, "."); dotted && call.google {
		api = strings.ToValidUTF8(name, "")
	}
	if call.write {
		access = "write"
	}
	if response != nil {
		status = strconv.Itoa(response.Status)
	}
	m.calls.WithLabelValues(api, access, status).Inc()
	m.duration.WithLabelValues(api).Observe(took.Seconds())
}
