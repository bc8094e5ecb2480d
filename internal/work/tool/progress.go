package tool

import "context"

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
