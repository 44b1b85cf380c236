package stock

import (
	"sync"
	"testing"
)

func TestASlotHoldsOneObject(t *testing.T) {
	var s slot
	a, b := new(byte), new(byte)
	if s.take() != nil || !s.put(a) || s.put(b) || s.put(a) {
		t.Fatal("a slot does not hold exactly one object")
	}
	if s.forget(); s.take() != a || s.take() != nil {
		t.Fatal("the object was lost, or given out twice")
	}
	if !s.put(a) || s.take() != a || !s.put(b) || s.take() != b {
		t.Fatal("the slot gave another object than it was given")
	}
	if s.forget(); s.item.Load() != nil {
		t.Fatal("the slot did not forget")
	}
}

func TestGoroutinesThatShareASlotNeitherLoseNorDuplicateAnObject(t *testing.T) {
	const goroutines, each = 4, 3
	var s slot
	hands := make([][]object, goroutines)
	var wg sync.WaitGroup
	for g := range hands {
		wg.Go(func() {
			var hand []object
			for range each {
				hand = append(hand, new(byte))
			}
			for round := range 100_000 {
				if last := len(hand) - 1; last >= 0 && s.put(hand[last]) {
					hand = hand[:last]
				}
				if x := s.take(); x != nil {
					*x++ // a race, if another goroutine has it too
					hand = append(hand, x)
				}
				if round%7 == 0 {
					s.forget()
				}
			}
			hands[g] = hand
		})
	}
	wg.Wait()

	distinct, total := make(map[object]bool), 0
	for _, hand := range hands {
		for _, x := range hand {
			distinct[x] = true
			total++
		}
	}
	if total != goroutines*each || len(distinct) != total {
		t.Errorf("%d objects, %d of them distinct; want %d", total, len(distinct), goroutines*each)
	}
}
