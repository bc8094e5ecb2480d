package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/work/tool"
)

// beat is well under the shortest time-out of a client, 5 seconds.
const beat = 2 * time.Second

// withProgress keeps a client that gave a token informed until stop returns: with a
// beat while its call waits or runs, and with the tool's own progress once there is any.
func withProgress(ctx context.Context, token any, send func(*sdk.ProgressNotificationParams)) (_ context.Context, stop func()) {
	if token == nil {
		return ctx, func() {}
	}
	reports, done := make(chan tool.Progress, 16), make(chan struct{})
	var sending sync.WaitGroup
	sending.Go(func() { sendProgress(token, reports, done, send) })

	report := func(p tool.Progress) {
		select {
		case reports <- p:
		default: // a slow client holds up no connector
		}
	}
	stop = func() {
		close(done)
		sending.Wait()
	}
	return tool.WithProgress(ctx, report), stop
}

// sendProgress sends beats and reports until done is closed. The protocol lets progress only grow, so the
// tool's own figures are counted on from the number of beats.
func sendProgress(token any, reports <-chan tool.Progress, done <-chan struct{}, send func(*sdk.ProgressNotificationParams)) {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	beats, last := 0.0, -1.0
	for {
		p := sdk.ProgressNotificationParams{ProgressToken: token}
		select {
		case <-done:
			return
		case <-ticker.C:
			beats++
			p.Progress = last + 1
			p.Message = "The call waits for the user's approval, or is running."
		case report := <-reports:
			ticker.Stop()
			p.Progress = beats + report.Done
			if report.Total > 0 {
				p.Total = beats + report.Total
			}
		}
		if p.Progress > last {
			last = p.Progress
			send(&p)
		}
	}
}
