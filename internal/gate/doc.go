// Package gate is the one path that every call takes, and the only code that runs a tool.
//
// Start reading at [Gate.Work], in gate.go. It takes each call through these steps:
//
//	obstacle.go    must the run end here, whatever the call is?
//	conditions.go  read the person's rights, the grant, the level and the remembered decisions
//	assess.go      have the tool plan the call, and policy.Decide give the verdict (bounds.go adds what bars it)
//	snapshot.go    if it may run and can change files: take the lease, save the files, and assess it again
//	refuse.go      end a call that is denied or invalid, or
//	hold.go        put it on a card, or
//	dispatch.go    claim it, run the tool, and record the result (audit.go writes the entries)
//
// Other programs' agents enter at [Gate.Submit], in external.go, and take the same steps from the second on.
// What people do to a waiting card is in answer.go, edit.go and remember.go. Levels are in shield.go and
// level.go, and grants in grant.go. None of those runs a tool: they change rows and wake the run.
//
// Three rules hold throughout. If a call cannot be judged or recorded, it does not run. A call is claimed in the
// database before it runs, so it is dispatched at most once. A denial is a result for the model, and an error
// means that the gate could not do its job.
package gate
