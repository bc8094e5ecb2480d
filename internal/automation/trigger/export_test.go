package trigger

// OnAnotherServer returns triggers that work on the same database, and share no lock in memory with these.
func (ts *Triggers) OnAnotherServer() *Triggers {
	return New(Config{DB: ts.db, Agent: ts.agent, Providers: ts.providers, Workflows: ts.workflows, Now: ts.now})
}
