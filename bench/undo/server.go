package main

import (
	"cmp"
	"fmt"

	"remit/bench/rig"
)

// measureServer runs the real server on the tree: twice, since the second has the first one's store, and follows a kill -9.
func measureServer(user rig.User) error {
	call := func(args ...string) error {
		_, err := user.Run(args...)
		return err
	}
	for _, name := range []string{"A new server", "After `kill -9`"} {
		s, err := user.Serve()
		if err != nil {
			return err
		}
		first, err := timed(func() error { return call("snapshot") })
		read := s.Figure("io", "rchar") // which the server lets only root read
		for i := range 5 {
			err = cmp.Or(err, call("run", fmt.Sprintf("!for i in $(seq 10); do echo %d > new$i; done", i)), call("undo", "--yes"))
		}
		peak := float64(s.Figure("status", "VmHWM")) / 1e6
		s.Kill()
		if err != nil {
			return err
		}
		rig.Row("%s: first snapshot | %s, reading %d MB | | ", name, rig.Millis(first), read/1e6)
		rig.Row("%s: peak memory | %.1f MB | | %s", name, peak, rig.Target("Under 100 MB", peak < 100))
	}
	return nil
}
