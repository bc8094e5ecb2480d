package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/server/servertest"
)

func TestDeliveryAndProtectionAreSetUpAndTried(t *testing.T) {
	t.Parallel()
	far := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer far.Close()
	box := delivertest.NewMailbox(t)
	b := browse(servertest.New(t))
	b.open("/settings/delivery")
	b.fill("#new-channel [name=name]", "ops\tSi\t"+far.URL)
	b.click("button", "Add the channel")
	b.sees(".shown-once", "whsec_")
	b.click("summary", "ops")
	b.click("#channels button", "Send a test")
	b.sees("#channels [role=status]", "The test was sent")
	b.fill("[name=host]", fmt.Sprintf("127.0.0.1\t%d\tN\t\t\tremit@example.test\tme@example.test", box.Port))
	b.click("#mail button", "Send a test")
	b.sees("#mail [role=status]", "took the test")
	b.look("delivery")
	b.Join("Ada", "member")
	box.Wait(t, 2)
	b.open("/settings/notices")
	b.sees("[name=channel]", "ops")
	b.look("notices-channel")
	b.click("a", "See what was sent")
	b.sees(".rows", "Your invitation to Remit")
	b.look("outbox")

	b.click(".tabs a", "Protection")
	b.click("label", "E-mail addresses")
	b.click("button", "Save")
	b.sees(".note", "Kept from models: e-mail addresses.")
	b.fill("[name=sample]", "Write to anna@example.org by 15.03.2024")
	b.click("button", "Show what")
	b.sees(".passage", "Write to EMAIL_")
	b.look("protection")
}

func TestAnAreaIsFilledSearchedAndShared(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Join("Ada", "member")
	good, bad := filepath.Join(t.TempDir(), "handbook.md"), filepath.Join(t.TempDir(), "empty.txt")
	servertest.Must(t, os.WriteFile(good, []byte("# Holidays\nUnused days expire in <b>March</b>."), 0o600))
	servertest.Must(t, os.WriteFile(bad, nil, 0o600))
	b.click("#sidebar a", "Knowledge")
	b.sees(".empty", "No knowledge areas yet")
	b.look("knowledge-empty")
	b.fill("#new-area [name=name]", "Staff\r")
	b.sees("#sources", "nothing in this area")
	b.attach("[name=files]", bad, good)
	b.click("button", "Upload")
	b.sees(".error", "Added 1 of 2. empty.txt cannot be added: it holds no text.")
	b.sees("#sources", "handbook.md")
	b.click("#share button", "Share")
	b.sees("#shares", "Stop sharing")
	b.fill("[name=query]", "When does my holiday expire?\r")
	b.sees(".hit", "handbook.md, Holidays")
	b.sees(".passage", "<b>March</b>")
	b.look("knowledge")
}
