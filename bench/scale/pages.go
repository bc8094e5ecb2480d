package main

import (
	"html"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A page is one address of each route, with each set of parameters.
type page struct{ name, address string }

var (
	link    = regexp.MustCompile(`(?:href|action|data-src)="(/[^"#]*)`)
	notPage = regexp.MustCompile(`^GET /(api|mcp|healthz|metrics|static|files|signin|shared|oauth)`)
	someone = regexp.MustCompile(`<option value="([a-z]+_[a-z0-9]+)"[^>]*>\s*Kim`)
)

// pages follows the links from the first page, and adds the audit log's filters. It says which routes it has not reached.
func (s *side) pages() ([]page, error) {
	var pages []page
	routes, unseen := http.NewServeMux(), map[string]bool{}
	for _, r := range s.server.Routes {
		if strings.HasPrefix(r.Pattern, "GET ") && !notPage.MatchString(r.Pattern) {
			routes.Handle(r.Pattern, http.NotFoundHandler())
			unseen[r.Pattern] = true
		}
	}
	named, visited := map[string]bool{}, map[string]bool{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		r := httptest.NewRequest(http.MethodGet, queue[0], nil)
		_, pattern := routes.Handler(r)
		query, name := r.URL.Query(), nameOf(pattern, r.URL)
		// Checking the log's chain is no page, and what follows a page is timed apart.
		isPage := pattern != "" && !query.Has("verify") && !query.Has("further")
		// One further page of a listing is enough, since the log's go on for ever.
		seen := visited[queue[0]] || (query.Has("cursor") && named[name])
		if !isPage || seen {
			continue
		}
		visited[queue[0]] = true
		body, err := s.Request(http.MethodGet, queue[0], "")
		if err != nil {
			continue // a form's address, which needs its fields
		}
		if !named[name] {
			named[name] = true
			pages = append(pages, page{name, queue[0]})
		}
		delete(unseen, pattern)
		for _, match := range link.FindAllStringSubmatch(body, -1) {
			queue = append(queue, html.UnescapeString(match[1]))
		}
	}
	if len(unseen) > 0 {
		log.Printf("No link leads to %q", slices.Sorted(maps.Keys(unseen)))
	}
	filters, err := s.filters()
	if err != nil {
		return nil, err
	}
	return append(pages, filters...), nil
}

func nameOf(pattern string, address *url.URL) string {
	name := strings.TrimSuffix(strings.TrimPrefix(pattern, "GET "), "{$}")
	return strings.TrimSuffix(name+"?"+strings.Join(slices.Sorted(maps.Keys(address.Query())), "&"), "?")
}

// filters are the log's hard cases, which match little or nothing.
func (s *side) filters() ([]page, error) {
	body, err := s.Request(http.MethodGet, "/audit", "")
	if err != nil {
		return nil, err
	}
	day := time.Now().UTC().Format(time.DateOnly)
	return []page{
		{"/audit?action=call", "/audit?action=call"},
		{"/audit?action=(none such)", "/audit?action=undo"},
		{"/audit?person=(a new one)", "/audit?person=" + someone.FindStringSubmatch(body)[1]},
		{"/audit?from&to", "/audit?from=" + day + "&to=" + day},
		{"/audit?text=(none such)", "/audit?text=nowhere"},
	}, nil
}
