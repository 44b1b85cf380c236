// Package harness runs fair comparisons and writes them up.
//
// A [Suite] is a function that calls [Bench.Compare] once for each table:
//
//	var Suite = harness.Suite{Name: "sort", Title: "Sorting", Run: func(b *harness.Bench) error {
//		data := make([]int, harness.Pick(b, 1_000_000, 100))
//		return b.Compare(harness.Comparison{
//			Title: "A million integers",
//			Sides: []harness.Side{
//				{Name: "ours", Run: func(t *harness.Trial) error { ... }, Check: sorted},
//				{Name: "theirs", Run: func(t *harness.Trial) error { ... }, Check: sorted},
//			},
//			Show:    []harness.Metric{harness.Time, harness.Allocs},
//			Chart:   harness.Time,
//			Targets: []harness.Target{harness.Faster("ours", 2, "theirs")},
//		})
//	}}
//
// Each side runs once and is checked. Then the sides take turns for five
// rounds. A figure is the median of the rounds, and a ratio is the median of
// the rounds' ratios.
//
//   - For an operation of nanoseconds, set [Comparison.PerOp] and repeat it
//     [Trial.N] times, or call [Trial.Parallel].
//   - For peak memory, run the side in a process of its own with [Trial.Child],
//     or run another program with [Trial.Exec]. For a server that must run
//     beside its load, use [ChildCommand] and [PeakMemory].
//   - For a peer in Python, use a [Script].
//   - For percentiles, call [Trial.Latencies]. For any other figure, declare a
//     [Metric] and call [Trial.Set].
//   - For a line chart over a range of sizes, call [Bench.Sweep].
//
// Each suite's measurements are kept in results/NAME.json, and the pages are
// written from all of those files, so that a suite can be rerun alone.
package harness
