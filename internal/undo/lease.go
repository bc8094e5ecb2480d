package undo

import (
	"context"
	"time"
)

// leaseLife outlasts the longest command, so only a holder that hangs loses the lease.
const leaseLife = 70 * time.Minute

// lease waits until no other holder, on any replica, may change the workspace's files. Releasing twice does nothing.
func (s *space) lease(ctx context.Context) (release func(), err error) {
	return expiring(s.db.Lock(ctx, "lease "+s.id))
}

// ifFree does something under the lease, unless that is taken.
func (s *space) ifFree(ctx context.Context, do func() error) error {
	release, err := expiring(s.db.TryLock(ctx, "lease "+s.id))
	if release == nil {
		return err
	}
	defer release()
	return do()
}

func expiring(release func(), err error) (func(), error) {
	if release == nil {
		return nil, err
	}
	expiry := time.AfterFunc(leaseLife, release)
	return func() { expiry.Stop(); release() }, nil
}

// writing does something that puts objects in the store, which one replica at a time may.
func (s *space) writing(ctx context.Context, do func() error) error {
	release, err := s.db.Lock(ctx, "store "+s.id)
	if err != nil {
		return err
	}
	defer release()
	return do()
}
