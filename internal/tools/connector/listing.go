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
	listed    atomic.Pointer[listed]
	changes   atomic.Int64  // how many the connector has announced
	announced chan struct{} // holds a token after one
	turn      chan struct{} // held while listing
	pages     map[string]json.RawMessage
}

// listed is one whole listing.
type listed struct {
	all     []definition
	byName  map[string]string
	at      time.Time
	changes int64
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

// refresh lists the tools and stores what is new, unless that was done since then and nothing has been announced.
func (s *session) refresh(ctx context.Context, since time.Time) error {
	if s.life.Err() != nil || s.fresh(since) {
		return context.Cause(s.life)
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.fresh(since) {
		return nil
	}
	next := &listed{byName: map[string]string{}, at: time.Now(), changes: s.changes.Load()}
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, fmt.Errorf("it did not list its tools within %v", startWait))
	defer cancel()
	if err := s.readPages(ctx, next); err != nil {
		return err
	}
	if err := s.link.cs.notice(ctx, s.link, next.all); err != nil {
		return err
	}
	s.listed.Store(next)
	s.link.note(nil)
	return nil
}

func (s *session) readPages(ctx context.Context, into *listed) error {
	pages, size := map[string]json.RawMessage{}, 0
	for cursor := ""; ; {
		raw, err := s.ask(ctx, func(ctx context.Context) error {
			_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		})
		if answer, ok := errors.AsType[errorAnswer](err); ok {
			return fmt.Errorf("it does not list its tools: %.500s", answer.Error())
		} else if err != nil {
			return err
		} else if raw == nil {
			raw = s.pages[cursor]
		}
		var page struct {
			Tools []json.RawMessage `json:"tools"`
			Next  string            `json:"nextCursor"`
		}
		if json.Unmarshal(raw, &page) != nil {
			return errors.New("its list of tools is not one of MCP")
		}
		for _, t := range page.Tools {
			if d, ok := newDefinition(t); ok && into.byName[d.name] == "" {
				into.all, into.byName[d.name] = append(into.all, d), d.json
			}
		}
		pages[cursor], size, cursor = raw, size+len(raw), page.Next
		switch _, seen := pages[cursor]; {
		case len(into.all) > maxTools || len(pages) > maxTools || size > maxListing:
			return fmt.Errorf("it lists more than %d tools, or more than %d MiB of them", maxTools, maxListing>>20)
		case cursor == "":
			s.pages = pages
			return nil
		case seen:
			return errors.New("the pages of its list of tools go in a circle")
		}
	}
}
