package tool

import "context"

// A Caller names the call that is running, and the message that asked for it.
type Caller struct{ CallID, MessageID string }

type callerKey struct{}

// WithCaller returns the context in which the gate runs a plan.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns the running call. Outside a plan's Run it is empty.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// Progress is how far a running call has come. Total is 0 if nobody knows.
type Progress struct{ Done, Total float64 }

type progressKey struct{}

// WithProgress has a call that runs under the context report to the listener, which must not block.
func WithProgress(ctx context.Context, listener func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, listener)
}

// ProgressListener returns who wants to hear of a call's progress, or nil.
func ProgressListener(ctx context.Context) func(Progress) {
	listener, _ := ctx.Value(progressKey{}).(func(Progress))
	return listener
}
