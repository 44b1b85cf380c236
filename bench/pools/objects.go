package pools

import (
	"sync"
	"sync/atomic"

	"github.com/decant-db/decant/pool/objpool"
)

// faults counts the objects that a pool handed out in the wrong state.
var faults atomic.Int64

// A message fills a cache line, so that no two goroutines write to the same one.
type message struct {
	id   int
	body []byte
	_    [32]byte
}

func (m *message) Reset() { m.id, m.body = 0, m.body[:0] }

func (m *message) use() {
	if m.id != 0 {
		faults.Add(1)
	}
	m.id = 1
}

const (
	bound = 64
	batch = 8
)

var (
	plainMessages   = sync.Pool{New: func() any { return new(message) }}
	channelMessages = make(chan *message, bound)
	gets, puts      atomic.Int64

	config          = objpool.Config[message]{Name: "bench.messages", Reset: (*message).Reset}
	typedMessages   = objpool.New(config)
	sharedMessages  = objpool.NewShared(config)
	boundedMessages = objpool.NewBounded(bound, config)
)

var (
	plainCount  int64 //nolint:unused // only the time of adding to it matters
	atomicCount atomic.Int64
)

func loopPlainAdd(n int) {
	for range n {
		plainCount++
	}
}

func loopAtomicAdd(n int) {
	for range n {
		atomicCount.Add(1)
	}
}

func loopSyncPool(n int) {
	for range n {
		m := plainMessages.Get().(*message)
		m.use()
		m.Reset()
		plainMessages.Put(m)
	}
}

func loopCountedSyncPool(n int) {
	for range n {
		gets.Add(1)
		m := plainMessages.Get().(*message)
		m.use()
		m.Reset()
		plainMessages.Put(m)
		puts.Add(1)
	}
}

func loopTyped(n int) {
	for range n {
		m := typedMessages.Get()
		m.use()
		typedMessages.Put(m)
	}
}

func loopShared(n int) {
	for range n {
		ref := sharedMessages.Get()
		ref.Value().use()
		ref.Release()
	}
}

func loopChannel(n int) {
	for range n {
		var m *message
		select {
		case m = <-channelMessages:
		default:
			m = new(message)
		}
		m.use()
		m.Reset()
		select {
		case channelMessages <- m:
		default:
		}
	}
}

func loopBounded(n int) {
	for range n {
		m := boundedMessages.Get()
		m.use()
		boundedMessages.Put(m)
	}
}

func loopSyncPoolBatch(n int) {
	var held [batch]*message
	for ; n > 0; n -= batch {
		held := held[:min(n, batch)]
		for i := range held {
			held[i] = plainMessages.Get().(*message)
			held[i].use()
		}
		for _, m := range held {
			m.Reset()
			plainMessages.Put(m)
		}
	}
}

func loopTypedBatch(n int) {
	var held [batch]*message
	for ; n > 0; n -= batch {
		held := held[:min(n, batch)]
		for i := range held {
			held[i] = typedMessages.Get()
			held[i].use()
		}
		for _, m := range held {
			typedMessages.Put(m)
		}
	}
}
