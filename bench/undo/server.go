package main

import (
	"fmt"

	"remit/bench/rig"
)

// measureServer runs the real server on the tree: twice, since the second has the first one's store, and follows a kill -9.
func measureServer(user rig.User) error {
	if err := measureOneServer(user, "A new server"); err != nil {
		return err
	}
	return measureOneServer(user, "After `kill -9`")
}

func measureOneServer(user rig.User, name string) error {
	s, err := user.Serve()
	if err != nil {
		return err
	}
	defer s.Kill()
	first, err := rig.Timed(func() error {
		_, err := user.Run("snapshot")
		return err
	})
	if err != nil {
		return err
	}
	read := s.Figure("io", "rchar") // which the server lets only root read

	for i := range 5 {
		if _, err := user.Run("run", fmt.Sprintf("!for i in $(seq 10); do echo %d > new$i; done", i)); err != nil {
			return err
		}
		if _, err := user.Run("undo", "--yes"); err != nil {
			return err
		}
	}
	peak := float64(s.Figure("status", "VmHWM")) / 1e6
	rig.Row("%s: first snapshot | %s, reading %d MB | | ", name, rig.Millis(first), read/1e6)
	rig.Row("%s: peak memory | %.1f MB | | %s", name, peak, rig.Target("Under 100 MB", peak < 100))
	return nil
}
