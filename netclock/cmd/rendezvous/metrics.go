//go:build !js

package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ebitempo/ebitempo/netclock/rendezvous"
)

func metrics(meeting *rendezvous.Server) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		put := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("rendezvous_"+name, help, nil, labels), kind, value)
		}
		s := meeting.Stats()
		put(prometheus.GaugeValue, "rooms", "Codes in use.", float64(s.Rooms), nil)
		put(prometheus.GaugeValue, "connections", "WebSockets of hosts, and of players who are joining.", float64(s.Connections), nil)
		put(prometheus.GaugeValue, "relays", "Relayed addresses.", float64(s.Relays), nil)
		put(prometheus.GaugeValue, "servers", "Dedicated servers, at any instance.", float64(s.Servers), nil)
		put(prometheus.CounterValue, "calls_total", "Introductions of a player to a host.", float64(s.Calls), nil)
		put(prometheus.CounterValue, "relayed_packets_total", "Packets that the relay has carried.", float64(s.RelayedPackets), nil)
		put(prometheus.CounterValue, "relayed_bytes_total", "Their bytes, with headers.", float64(s.RelayedBytes), nil)
		put(prometheus.CounterValue, "dropped_packets_total", "Packets over a quota.", float64(s.DroppedPackets), nil)
		for reason, count := range s.Refusals {
			put(prometheus.CounterValue, "refusals_total", "Requests that were refused.", float64(count), prometheus.Labels{"reason": reason})
		}
	}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
