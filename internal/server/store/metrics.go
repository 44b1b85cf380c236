package store

import "github.com/prometheus/client_golang/prometheus"

// Describe is for [prometheus.Collector], which a Store is.
func (s *Store) Describe(descs chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, descs) }

// Collect gives [Store.Stats] as counters.
func (s *Store) Collect(metrics chan<- prometheus.Metric) {
	counters := func(name, help, label string, values map[string]int64) {
		desc := prometheus.NewDesc(name, help, []string{label}, nil)
		for labelValue, n := range values {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n), labelValue)
		}
	}
	n := s.Stats()
	counters("decant_store_results_total", "Stored results, by what this replica did with them.", "event",
		map[string]int64{"loaded": n.Loaded, "saved": n.Saved, "deleted": n.Deleted, "unreadable": n.Unreadable})
	counters("decant_store_fallbacks_total", "Results that this replica built without the others, by reason.", "reason",
		map[string]int64{"store": n.StoreFailures, "lock": n.LockFailures, "wait": n.WaitTimeouts, "full": n.NoRoom})
}
