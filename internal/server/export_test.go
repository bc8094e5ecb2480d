package server

import "remit/internal/work/run"

// AtRunEnd adds to what tidies up after each run. Call it before any run has started.
func (s *Server) AtRunEnd(tidy run.Ender) { s.runEnders = append(s.runEnders, tidy) }
