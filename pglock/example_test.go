package pglock_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func Example() {
	ctx, connString := context.Background(), pgtest.ExampleURL()
	locks, err := pglock.Open(ctx, connString, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	err = locks.Do(ctx, "nightly", func(ctx context.Context) error {
		fmt.Println("only one of us does this")
		return ctx.Err() // ctx ends if the lock is lost
	})
	fmt.Println(err)
	// Output:
	// only one of us does this
	// <nil>
}

func ExampleManager_TryLock() {
	ctx, connString := context.Background(), pgtest.ExampleURL()
	locks, err := pglock.Open(ctx, connString, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	lock, err := locks.TryLock(ctx, "nightly")
	if err != nil {
		fmt.Println(err)
		return
	}
	_, err = locks.TryLock(ctx, "nightly")
	fmt.Println(err)

	fmt.Println(lock.Unlock())
	fmt.Println(context.Cause(lock.Context()))
	// Output:
	// pglock: the lock is held
	// <nil>
	// pglock: the lock was unlocked
}

// Every replica runs this loop. One leads, and the others wait to take over.
func ExampleManager_Do_leaderElection() {
	ctx, shutDown := context.WithCancel(context.Background())
	defer shutDown()
	locks, err := pglock.Open(ctx, pgtest.ExampleURL(), &pglock.Options{Fencing: true})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer locks.Close()

	lead := func(ctx context.Context) error {
		fmt.Println("leading, with a token:", pglock.Token(ctx) > 0)
		shutDown()
		<-ctx.Done()
		return ctx.Err()
	}
	for {
		if err := locks.Do(ctx, "leader", lead); !errors.Is(err, pglock.ErrLost) {
			fmt.Println(err)
			return
		}
	}
	// Output:
	// leading, with a token: true
	// context canceled
}

func ExampleKey() {
	fmt.Println(pglock.Key("test-key"))
	// Output: -8571056458571921465
}
