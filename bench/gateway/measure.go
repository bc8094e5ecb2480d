package main

import (
	"context"
	"errors"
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
		func() error { return commitBlock(file) },
	}
	var times [3][]time.Duration
	for range warmUp + *calls {
		for i, step := range steps {
			took, err := rig.Timed(step)
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	median := func(step int) time.Duration { return rig.Median(times[step][warmUp:]).Round(time.Microsecond) }
	alone, through, fsync := median(0), median(1), median(2)
	rig.Row("One client, a tool that answers at once | %s | %s | Adds %s, with two fsyncs of %s",
		rig.Millis(alone), rig.Millis(through), rig.Millis(through-alone), rig.Millis(fsync))
	return nil
}

// commitBlock does the least that a database's commit must do.
func commitBlock(file *os.File) error {
	if _, err := file.Write(make([]byte, 4096)); err != nil {
		return err
	}
	return file.Sync()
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
	rig.Row("%d clients, a tool that takes 10 ms | %.0f calls/s | %.0f calls/s | %.0f%% of the direct rate",
		*clients, direct, gateway, 100*gateway/direct)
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
