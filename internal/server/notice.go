package server

import (
	"cmp"
	"time"

	"remit/internal/automation/deliver"
	"remit/internal/automation/notice"
	"remit/internal/lib/netguard"
	"remit/internal/lib/vault"
)

// notify announces waiting cards, until the server stops.
func (s *Server) notify(c Config, secrets *vault.Vault) *notice.Notices {
	n := &notice.Notices{
		DB: s.DB, Outbox: s.Operations.Outbox, Vault: secrets, URL: s.Operations.System.URL, Backoff: cmp.Or(c.Backoff, 2*time.Second),
	}
	n.Desktop = c.UserHome == "" // otherwise the desktop is someone else's
	s.background(n.Follow)
	return n
}

// deliver works on the outbox, until the server stops.
func (s *Server) deliver(c Config, secrets *vault.Vault) *deliver.Outbox {
	o := &deliver.Outbox{
		DB: s.DB, Vault: secrets, URL: s.Operations.System.URL, Network: netguard.System,
		Backoff: cmp.Or(c.Backoff, 2*time.Second), Now: c.now,
	}
	s.background(o.Work)
	return o
}
