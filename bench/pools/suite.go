// Package pools measures one get and one put in each pool, beside its peers.
package pools

import (
	"fmt"
	"slices"

	"github.com/decant-db/decant/bench/harness"
)

// Suite is the chapter on the pools.
var Suite = harness.Suite{
	Name:  "pools",
	Title: "Pools",
	Intro: "One get, one write to the object, and one put. Every object is reset on its way back. " +
		"decant's pools also keep their statistics, and the peers do not. With two goroutines, the time is " +
		"that of the whole run divided by the operations of both. Like `sync.Pool`, decant's typed and byte pools " +
		"take no locked instruction. The shared pool takes one and the bounded pool two, and the first table " +
		"gives the cost of one on this processor.",
	Modules: []string{
		"github.com/bytedance/gopkg", "github.com/libp2p/go-buffer-pool",
		"github.com/valyala/bytebufferpool", "google.golang.org/grpc",
	},
	Run: run,
}

// A contender is a pool with a loop of n gets and puts. Each loop is written
// out in full, so that the compiler inlines what it would in a user's code.
type contender struct {
	name string
	loop func(n int)
}

// A contest is measured once on one goroutine and once on two.
type contest struct {
	title, note string
	contenders  []contender // decant's is last
	targets     []harness.Target
}

var (
	syncPool = contender{"`sync.Pool`", loopSyncPool}
	typed    = contender{"decant `objpool.New`", loopTyped}
	shared   = contender{"decant `objpool.NewShared`", loopShared}
	channel  = contender{"buffered channel", loopChannel}
	bounded  = contender{"decant `objpool.NewBounded`", loopBounded}

	mcachePool = contender{"bytedance mcache", loopMcache}
	valyala    = contender{"bytebufferpool", loopByteBufferPool}
	libp2p     = contender{"libp2p go-buffer-pool", loopLibp2p}
	bytesPool  = contender{"decant `bytepool`", loopBytepool}
)

var contests = []contest{{
	title:      "Typed pool",
	contenders: []contender{syncPool, {"`sync.Pool` with two shared counters", loopCountedSyncPool}, typed},
	targets: []harness.Target{harness.AtMost(typed.name, harness.Time, 1.2, syncPool.name).BoundBy(
		"The exact counts, and a call of `Reset` that the `sync.Pool` side has inlined. There is no locked instruction.")},
}, {
	title:      "Byte slices of 4 KiB",
	contenders: []contender{mcachePool, valyala, libp2p, bytesPool},
	targets: []harness.Target{
		harness.AtMost(bytesPool.name, harness.Time, 1.1, mcachePool.name),
		harness.Faster(bytesPool.name, 1, valyala.name),
		harness.Faster(bytesPool.name, 1, libp2p.name),
	},
}, {
	title: "Reference-counted pool",
	note:  "`sync.Pool` counts no references. grpc-go's default pool also clears its 4 KiB.",
	contenders: []contender{
		syncPool, {"grpc-go `mem`", loopGRPCDefault}, {"grpc-go `mem` on a pool that does not clear", loopGRPCDirty}, shared,
	},
	targets: []harness.Target{harness.AtMost(shared.name, harness.Time, 1.6, syncPool.name).BoundBy(
		"One locked instruction, for the count of owners.")},
}, {
	title:      "Bounded pool of 64",
	contenders: []contender{channel, bounded},
	targets:    []harness.Target{harness.Faster(bounded.name, 1.5, channel.name)},
}, {
	title:      "Eight objects held at once",
	note:       "Each processor caches eight objects of a busy pool. Any more go through a `sync.Pool`.",
	contenders: []contender{{syncPool.name, loopSyncPoolBatch}, {typed.name, loopTypedBatch}},
	targets:    []harness.Target{harness.AtMost(typed.name, harness.Time, 1.2, syncPool.name)},
}}

var increments = contest{
	title:      "Adding one to a counter",
	note:       "No other goroutine touches the counter. The difference is the cost of a locked instruction.",
	contenders: []contender{{"plain", loopPlainAdd}, {"atomic", loopAtomicAdd}},
}

func run(b *harness.Bench) error {
	if err := b.Compare(increments.comparison("one goroutine", 1)); err != nil {
		return err
	}
	for _, c := range contests {
		for i, setting := range []string{"one goroutine", "two in parallel"} {
			if err := b.Compare(c.comparison(setting, i+1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c contest) comparison(setting string, goroutines int) harness.Comparison {
	ours := c.contenders[len(c.contenders)-1].name
	comparison := harness.Comparison{
		Title:   c.title + ", " + setting,
		Targets: append(slices.Clone(c.targets), harness.Limit(ours, harness.Allocs, 0)),
		PerOp:   true,
		Rounds:  9,
	}
	if goroutines == 1 {
		comparison.Note = c.note
	}
	for _, contender := range c.contenders {
		comparison.Sides = append(comparison.Sides, harness.Side{Name: contender.name, Run: func(t *harness.Trial) error {
			t.Parallel(goroutines, contender.loop)
			if n := faults.Swap(0); n > 0 {
				return fmt.Errorf("%d objects were dirty or of the wrong size", n)
			}
			return nil
		}})
	}
	return comparison
}
