package client

import (
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func spelled[In, Out any](t *testing.T, r route.Route[In, Out], in In) string {
	t.Helper()
	req, err := newRequest(r, in)
	if err != nil {
		t.Fatal(err)
	}
	return req.method + " " + req.target() + " " + string(req.body)
}

func TestAnInputBecomesARequest(t *testing.T) {
	since := route.AuditFilter{Since: time.Date(2027, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))}
	for _, c := range []struct{ what, got, want string }{
		{
			"a value stays one part of the path",
			spelled(t, route.RemoveVariable, route.ByName{ID: "a/b {name}", Name: "?#%"}),
			"DELETE /api/v1/workspaces/a%2Fb%20%7Bname%7D/variables/%3F%23%25 ",
		},
		{
			"embedded fields count, and zero values are left out",
			spelled(t, route.ListAudit, route.AuditPage{AuditFilter: since}),
			"GET /api/v1/audit?since=2027-01-02T03%3A04%3A05%2B01%3A00 ",
		},
		{
			"a body is JSON",
			spelled(t, route.AllowCard, route.IDAndBody("c", &wire.Allow{Confirm: true})),
			`POST /api/v1/approvals/c/allow {"confirm":true}`,
		},
		{
			"an optional body may be left out",
			spelled(t, route.AllowCard, route.ByIDWithBody[*wire.Allow]{ID: "c"}),
			"POST /api/v1/approvals/c/allow ",
		},
		{
			"a raw body stays as it is",
			spelled(t, route.UploadImport, route.Upload{ID: "w", RawBody: []byte("null,b")}),
			"POST /api/v1/workspaces/w/uploads null,b",
		},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.what, c.got, c.want)
		}
	}
}
