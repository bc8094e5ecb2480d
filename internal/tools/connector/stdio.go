package connector

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A stdioTransport is the SDK's transport to a process. Unlike the SDK's own, it passes over
// lines that are no messages, and a process that stops reading blocks no caller.
type stdioTransport struct {
	lines    *bufio.Scanner
	outgoing chan []byte
	done     <-chan struct{} // closed when the process is to end, or has
	taps     sync.Map        // *tap by jsonrpc.ID
	stray    io.Writer       // gets the other lines
	// broken is told why nothing more can be read.
	broken func(error)
}

func newStdioTransport(output io.Reader, stray io.Writer, done <-chan struct{}, broken func(error)) *stdioTransport {
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, 64<<10), maxMessage)
	return &stdioTransport{lines: lines, outgoing: make(chan []byte), done: done, stray: stray, broken: broken}
}

var errHuge = fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)

func (p *stdioTransport) Connect(context.Context) (mcp.Connection, error) { return p, nil }
func (p *stdioTransport) SessionID() string                               { return "" }

// Close does nothing, since the pipe ends with its process.
func (p *stdioTransport) Close() error { return nil }

// Read returns the next message. An answer that a tap waits for goes to the tap, and the SDK gets an empty one.
func (p *stdioTransport) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		message, err := jsonrpc.DecodeMessage(p.lines.Bytes())
		if err != nil {
			fmt.Fprintf(p.stray, "%s\n", p.lines.Bytes())
			continue
		}
		if answer, ok := message.(*jsonrpc.Response); ok {
			if t, ok := p.taps.LoadAndDelete(answer.ID); ok {
				t.(*tap).answer.Store(answer)
				return &jsonrpc.Response{ID: answer.ID, Result: json.RawMessage("{}")}, nil
			}
		}
		return message, nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		p.broken(errHuge)
	} else {
		p.broken(nil)
	}
	return nil, io.EOF
}

func (p *stdioTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return fmt.Errorf("encoding a message: %w", err)
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && ctx.Value(tapKey{}) != nil {
		p.taps.Store(request.ID, ctx.Value(tapKey{}))
		context.AfterFunc(ctx, func() { p.taps.Delete(request.ID) })
	}
	select {
	case p.outgoing <- append(data, '\n'):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.done:
		return io.ErrClosedPipe
	}
}

// send writes the outgoing messages. A write fails only when the process has ended, which Read finds too.
func (p *stdioTransport) send(to io.Writer) {
	for {
		select {
		case data := <-p.outgoing:
			_, _ = to.Write(data)
		case <-p.done:
			return
		}
	}
}
