package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// listing is the part of a session that knows the connector's tools.
type listing struct {
	listed    atomic.Pointer[toolList]
	changes   atomic.Int64  // how many the connector has announced
	announced chan struct{} // holds a value after an announcement
	busy      chan struct{} // held while listing
	// pages are those of the last listing, by their cursors. They serve when the SDK answers from its cache.
	pages map[string]json.RawMessage
}

// A toolList is one whole listing.
type toolList struct {
	all     []definition
	byName  map[string]string
	at      time.Time
	changes int64 // how many had been announced when it began
}

// add keeps the first usable definition of each name.
func (l *toolList) add(raw json.RawMessage) {
	if d, ok := newDefinition(raw); ok && l.byName[d.name] == "" {
		l.all = append(l.all, d)
		l.byName[d.name] = d.json
	}
}

func (l *listing) announce() {
	l.changes.Add(1)
	select {
	case l.announced <- struct{}{}:
	default:
	}
}

func (l *listing) fresh(since time.Time) bool {
	last := l.listed.Load()
	return last != nil && !last.at.Before(since) && last.changes == l.changes.Load()
}

// refresh lists the tools and stores what is new, unless that was done since then and no change has been announced.
func (s *session) refresh(ctx context.Context, since time.Time) error {
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	if s.fresh(since) {
		return nil
	}
	select {
	case s.busy <- struct{}{}:
		defer func() { <-s.busy }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.fresh(since) { // another call has listed them meanwhile
		return nil
	}

	next := &toolList{byName: map[string]string{}, at: time.Now(), changes: s.changes.Load()}
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, fmt.Errorf("it did not list its tools within %v", startWait))
	defer cancel()
	if err := s.readPages(ctx, next); err != nil {
		return err
	}
	if err := s.pool.cs.storeListing(ctx, s.pool, next.all); err != nil {
		return err
	}
	s.listed.Store(next)
	s.pool.noteOutcome(nil)
	return nil
}

func (s *session) readPages(ctx context.Context, into *toolList) error {
	pages := map[string]json.RawMessage{}
	size := 0
	cursor := ""
	for {
		raw, err := s.readPage(ctx, cursor)
		if err != nil {
			return err
		}
		var page struct {
			Tools []json.RawMessage `json:"tools"`
			Next  string            `json:"nextCursor"`
		}
		if json.Unmarshal(raw, &page) != nil {
			return errors.New("its list of tools is not one of MCP")
		}
		for _, t := range page.Tools {
			into.add(t)
		}
		pages[cursor] = raw
		size += len(raw)

		if len(into.all) > maxTools || len(pages) > maxTools || size > maxListing {
			return fmt.Errorf("it lists more than %d tools, or more than %d MiB of them", maxTools, maxListing>>20)
		}
		if page.Next == "" {
			s.pages = pages
			return nil
		}
		if _, seen := pages[page.Next]; seen {
			return errors.New("the pages of its list of tools go in a circle")
		}
		cursor = page.Next
	}
}

func (s *session) readPage(ctx context.Context, cursor string) (json.RawMessage, error) {
	raw, err := s.ask(ctx, func(ctx context.Context) error {
		_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		return err
	})
	if answer, ok := errors.AsType[errorAnswer](err); ok {
		return nil, fmt.Errorf("it does not list its tools: %.500s", answer.Error())
	}
	if err != nil {
		return nil, err
	}
	if raw == nil {
		return s.pages[cursor], nil
	}
	return raw, nil
}
