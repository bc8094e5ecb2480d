package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"remit/bench/rig"
)

const (
	warmUp = 100
	rounds = 20
)

// latency takes turns between a direct call, one through Remit and an fsync, so that all three meet the same machine.
func latency(ctx context.Context, direct, gateway *side, scratch string) error {
	near, err := direct.connect(ctx)
	if err != nil {
		return err
	}
	defer near.Close()
	far, err := gateway.connect(ctx)
	if err != nil {
		return err
	}
	defer far.Close()
	file, err := os.CreateTemp(scratch, "fsync")
	if err != nil {
		return err
	}
	defer file.Close()
	steps := []func() error{
		func() error { return near.work(ctx, 0) },
		func() error { return far.work(ctx, 0) },
		func() error { _, err := file.Write(make([]byte, 4096)); return cmp.Or(err, file.Sync()) },
	}
	var times [3][]time.Duration
	for range warmUp + *calls {
		for i, step := range steps {
			start := time.Now()
			if err := step(); err != nil {
				return err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	of := func(i int) time.Duration { return rig.Median(times[i][warmUp:]).Round(time.Microsecond) }
	added, allowed := of(1)-of(0), time.Millisecond+2*of(2)
	target := fmt.Sprintf("Adds at most 1 ms and two fsyncs of %s", rig.Millis(of(2)))
	rig.Row("One client, a tool that answers at once | %s | %s | %s", rig.Millis(of(0)), rig.Millis(of(1)), rig.Target(target, added <= allowed))
	return nil
}

// throughput takes the mean of many short rounds in turn, since a shared machine changes its speed from second to second.
func throughput(ctx context.Context, sides ...*side) error {
	var rates [2]float64
	for range rounds {
		for i, s := range sides {
			rate, err := s.load(ctx)
			if err != nil {
				return err
			}
			rates[i] += rate / rounds
		}
	}
	direct, gateway := rates[0], rates[1]
	rig.Row("%d clients, a tool that takes 10 ms | %.0f calls/s | %.0f calls/s | %s", *clients, direct, gateway, rig.Target("At least half", 2*gateway >= direct))
	return nil
}

// load returns the calls a second that all the clients make in one round.
func (s *side) load(ctx context.Context) (float64, error) {
	all, errs := make([]*client, *clients), make([]error, *clients)
	for i := range all {
		c, err := s.connect(ctx)
		if err != nil {
			return 0, err
		}
		defer c.Close()
		all[i] = c
	}
	var working sync.WaitGroup
	before, start := s.made.Load(), time.Now()
	for i, c := range all {
		working.Go(func() {
			for errs[i] == nil && time.Since(start) < *round {
				errs[i] = c.work(ctx, 10)
			}
		})
	}
	working.Wait()
	return float64(s.made.Load()-before) / time.Since(start).Seconds(), errors.Join(errs...)
}
