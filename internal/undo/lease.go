package undo

import (
	"context"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/work/run"
)

// leaseLife outlasts the longest command, so only a holder that hangs loses the lease.
const leaseLife = 70 * time.Minute

// lease waits until no other holder, on any replica, may change the workspace's files. Releasing twice does nothing.
func (s *workspaceStore) lease(ctx context.Context) (release func(), err error) {
	return expiring(s.lock(ctx, "lease"))
}

// lock waits for one of the workspace's locks. Many runs may wait for it, so none keeps those of other workspaces from working.
func (s *workspaceStore) lock(ctx context.Context, name string) (release func(), err error) {
	defer run.BeginWait(ctx)()
	return s.db.Lock(ctx, name+" "+s.id)
}

// patience is how long a person waits for a call of another conversation to end.
const patience = 20 * time.Second

// leaseSoon is lease for a person who is waiting.
func (s *workspaceStore) leaseSoon(ctx context.Context) (release func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	release, err = s.lease(waiting)
	if err != nil && waiting.Err() != nil {
		return nil, fault.Conflict("workspace_busy", "an agent is changing this workspace's files just now").
			WithHint("Wait for its command, or stop its turn.")
	}
	return release, err
}

// leaseAndScan takes the lease for a person, and looks at every file.
func (s *workspaceStore) leaseAndScan(ctx context.Context) (release func(), now version, err error) {
	release, err = s.leaseSoon(ctx)
	if err != nil {
		return nil, nil, err
	}
	now, err = s.catchUp(ctx, true)
	if err != nil {
		release()
		return nil, nil, err
	}
	return release, now, nil
}

// ifFree does something under the lease, unless that is taken.
func (s *workspaceStore) ifFree(ctx context.Context, do func() error) error {
	release, err := expiring(s.db.TryLock(ctx, "lease "+s.id))
	if err != nil {
		return err
	}
	if release == nil {
		return nil
	}
	defer release()
	return do()
}

// expiring has a lock that was taken release itself after leaseLife.
func expiring(release func(), err error) (func(), error) {
	if release == nil {
		return nil, err
	}
	expiry := time.AfterFunc(leaseLife, release)
	return func() {
		expiry.Stop()
		release()
	}, nil
}

// writing does something that puts objects in the store, which one replica at a time may.
func (s *workspaceStore) writing(ctx context.Context, do func() error) error {
	release, err := s.lock(ctx, "store")
	if err != nil {
		return err
	}
	defer release()
	return do()
}
