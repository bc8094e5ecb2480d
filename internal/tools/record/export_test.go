package record_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"remit/internal/server/servertest"
)

var downloadLink = regexp.MustCompile(`href="([^"]*/export[^"]*)"`)

func TestTheDownloadIsWhatTheScreenShows(t *testing.T) {
	w := start(t)
	// More rows match than a page, or a sorted listing, holds.
	const rows = 24_000
	var file, want strings.Builder
	for i := range rows {
		fmt.Fprintf(&file, "%s,%d\n", []string{"Ulm", "Bern"}[i%2], i)
		if down := rows - 1 - i; down%2 == 0 {
			fmt.Fprintf(&want, "Ulm,%d\n", down)
		}
	}
	table := w.Import("Orders", "Town,N\n"+file.String())
	_, page := w.Fetch("GET", "/records/"+table+"?q=ulm&sort=N&down=1&cursor=100", "")
	_, got := w.Fetch("GET", html.UnescapeString(downloadLink.FindStringSubmatch(page)[1]), "")
	if got != "\uFEFFTown,N\n"+want.String() {
		t.Errorf("the download has %d lines, and starts with %.60q", strings.Count(got, "\n"), got)
	}
	w.Says(page, `name="sort" value="N"`) // a new search keeps the order
	servertest.Refused[servertest.None](w, "invalid", "GET", "/records/"+table+"/export?sort=Nothing", nil)
}
