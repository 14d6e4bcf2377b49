//go:build !js

package matchserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/webnet"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// meters are the metrics that count events.
type meters struct {
	registry         *prometheus.Registry
	started          prometheus.Counter
	refusals, faults *prometheus.CounterVec
	lateness         prometheus.Observer
}

type label struct {
	err  error
	name string
}

// The first that fits counts. A client that has said no hello is "other".
var (
	refusalLabels = []label{
		{peers.ErrBusy, "busy"}, {netclock.ErrFull, "full"}, {peers.ErrNoRoom, "wrong_code"}, {netclock.ErrVersion, "version"}, {netclock.ErrRefused, "admit"},
	}
	faultLabels = []label{{ErrStuck, "stuck"}, {netplay.ErrPanic, "panic"}, {netclock.ErrLimit, "limit"}}
)

func labelOf(err error, labels []label) string {
	for _, l := range labels {
		if errors.Is(err, l.err) {
			return l.name
		}
	}
	return "other"
}

func newMeters() *meters {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	byLabel := func(name, help, key string, labels []label) *prometheus.CounterVec {
		counters := add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{key})
		for _, l := range labels { // so that the first of each shows as a rise
			counters.WithLabelValues(l.name)
		}
		return counters
	}
	return &meters{
		registry: registry,
		started:  add.NewCounter(prometheus.CounterOpts{Name: "matchserver_matches_total", Help: "Matches that have started."}),
		refusals: byLabel("matchserver_refusals_total", "Connections that were turned away.", "reason", refusalLabels),
		faults:   byLabel("matchserver_faults_total", "Matches that have failed.", "cause", faultLabels),
		lateness: add.NewHistogram(prometheus.HistogramOpts{
			Name: "matchserver_tick_lateness_seconds", Help: "How long after its time a tick began.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 12),
		}),
	}
}

func (m *meters) countRefusal(err error) {
	m.refusals.WithLabelValues(labelOf(err, refusalLabels)).Inc()
}
func (m *meters) countFault(err error) { m.faults.WithLabelValues(labelOf(err, faultLabels)).Inc() }

func newStatus(h *hall, front *webnet.Host, m *meters) http.Handler {
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		put := func(kind prometheus.ValueType, name, help string, value float64) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("matchserver_"+name, help, nil, nil), kind, value)
		}
		c := h.counters(front.Counters())
		put(prometheus.GaugeValue, "matches", "Matches now, with those that are stuck.", float64(h.places.Held()))
		put(prometheus.GaugeValue, "players", "Connections to matches now.", float64(len(c.Peers)))
		put(prometheus.CounterValue, "received_bytes_total", "Bytes of messages, without the transport's own.", float64(c.BytesIn))
		put(prometheus.CounterValue, "sent_bytes_total", "The same.", float64(c.BytesOut))
		put(prometheus.CounterValue, "over_limit_total", "Players who were dropped for passing a limit.", float64(c.OverLimit))
	}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /join", front)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case h.isDraining():
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case h.listing.isAwaited():
			http.Error(w, "not yet registered", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	// Not expvar's own handler, which would publish the command line and any password in it.
	mux.HandleFunc("GET /debug/vars", func(w http.ResponseWriter, _ *http.Request) {
		var vars struct {
			Link   netclock.Counters `json:"link"`
			Memory runtime.MemStats  `json:"memstats"`
		}
		vars.Link = h.counters(front.Counters())
		runtime.ReadMemStats(&vars.Memory)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(&vars) // the reader has left
	})
	return mux
}
