package schedule

import "time"

// The numbers of the two kinds of back-off.
const (
	maxDoublings       = 6
	failuresToThrottle = 5
)

// Doubled returns the wait of a task or an agent after that many failures in a row. Each doubles
// it, up to 64 intervals and 24 hours, but it is never below the interval. It is 0 unless the schedule is an interval.
func (s Schedule) Doubled(failures int) time.Duration {
	return max(s.Interval, min(min(s.Interval, day)<<min(failures, maxDoublings), day))
}

// Throttled returns the wait of a workflow after that many failed scheduled runs in a row, counted from the start
// of the last. From the fifth on it is at least 24 hours. It is 0 unless the schedule is an interval.
func (s Schedule) Throttled(failures int) time.Duration {
	if s.Interval == 0 || failures < failuresToThrottle {
		return s.Interval
	}
	return max(s.Interval, day)
}
