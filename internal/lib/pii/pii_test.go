package pii

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func detector(t *testing.T, kinds []Kind, patterns ...string) Detector {
	d, err := New(kinds, patterns)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

var personal = map[Kind][]string{
	Email: {"anna@example.org", "Anna.O'Neil+news@mail.example.co.uk", "jörg@müller.example", "иван@пример.рф", "anna%40example.org"},
	Phone: {
		"+49 30 1234567", "+4917112345678", "+49 (0)30 123 456-78", "0049 30 1234567", "030 12345678",
		"0171/1234567", "(030) 123 45 67", "01711234567",
		"+1 (415) 555-0132", "(415) 555-0132", "415-555-0132", "415.555.0132", "1-800-555-0199",
		"020 7946 0958", "06 12 34 56 78", "06.12.34.56.78",
		"+7 916 123-45-67", "8 (916) 123-45-67", "89161234567", "+49\u00a030\u00a01234567", "030 / 123 45 67",
	},
	IBAN: {
		"DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "gb82 west 1234 5698 7654 32",
		"NO9386011117947", "FR14 2004 1010 0505 0001 3M02 606",
	},
	Card: {"4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "2200 0000 0000 0004"},
	IP:   {"203.0.113.7", "192.168.1.20", "2001:db8::8a2e:370:7334", "2001:0db8:0000:0000:0000:ff00:0042:8329"},
}

func TestEachFormIsFoundWholeWhereverItStands(t *testing.T) {
	d := detector(t, Kinds)
	for kind, values := range personal {
		for _, value := range values {
			for _, around := range []string{
				"§", "Write to §.", "(§)", "a,§,b", `{"v":"§"}`, "| § |", "x\t§\r\ny", "请联系§，谢谢", "**§**",
				"On 01.02.2024 § said", "it: §: failed",
			} {
				s := strings.Replace(around, "§", value, 1)
				got := d.Find(s)
				if len(got) != 1 || got[0].Kind != kind || strings.Trim(s[got[0].Start:got[0].End], "()") != strings.Trim(value, "()") {
					t.Errorf("in %q: got %v, want the %s", s, got, kind)
				}
			}
		}
	}
}

func TestNeighboursAndEscapes(t *testing.T) {
	m := detector(t, Kinds).Mask("key")
	for s, want := range map[string]string{
		"4111 1111 1111 1111 12/29":                   "CARD 12/29",
		"4111111111111111 5555555555554444":           "CARD CARD",
		"Rechnung 4111 1111 1111 1111":                "Rechnung CARD",
		"Order 12 4111111111111111":                   "Order 12 CARD",
		"4111  1111  1111  1111, 4111.1111.1111.1111": "CARD, CARD",
		"DE89\t3704\t0044\t0532\t0130\t00":            "IBAN",
		"030 1234567/030 7654321":                     "PHONE/PHONE",
		"0301234567/0407654321":                       "PHONE/PHONE",
		"415-555-0134/415-555-0135":                   "PHONE/PHONE",
		"My phone number is 4155550136":               "My phone number is PHONE",
		"client/84.12.33.7 https://x.de/u/84.12.33.8": "client/IP https://x.de/u/IP",
		"a,phone,id\n\"B, C\",4155550137,1710495000":  "a,phone,id\n\"B, C\",PHONE,1710495000",
		"home_phone;a\r\n4155550138;B\r\n\r\n1234567": "home_phone;a\r\nPHONE;B\r\n\r\n1234567",
		"| Tel. |\n|---|\n| 4155550139 |":             "| Tel. |\n|---|\n| PHONE |",
		"7 4111111111111111":                          "7 CARD",
		`a\n4111111111111111\n030 12345678`:           `a\nCARD\nPHONE`,
		"DE89 3704 0044 0532 0130 00 BANK":            "IBAN BANK",
		"030 12345678 0171 1234567":                   "PHONE PHONE",
		"10115 030 12345678":                          "10115 PHONE",
		"Phone: 5550132, order 5550133":               "Phone: PHONE, order 5550133",
		`"phone_number": "4155550132"`:                `"phone_number": "PHONE"`,
		"http://203.0.113.7:8080/x 198.51.100.0/24.":  "http://IP:8080/x IP/24.",
	} {
		if got := placeholder.ReplaceAllStringFunc(m.Hide(s), func(p string) string { return p[:len(p)-9] }); got != want {
			t.Errorf("%q became %q, want %q", s, got, want)
		}
	}
}

func TestDatesVersionsAndOrderNumbersStay(t *testing.T) {
	d := detector(t, Kinds)
	for _, s := range []string{
		"2024-03-15", "15.03.2024", "01.02.2024 09:30", "03/15/2024", "01-02-2024 10.30",
		"2024-03-15T09:30:00+01:00", "2024-03-15 09:30:00 +0100 2024", "01.02.2024-03.02.2024",
		"01.02.2024 - 03.02.2024", "20240315", "09:00-17:30", "12:34:56", "01 02 03 04", "1710495000", "1710495000123",
		"1.2.3", "v1.2.3.4", "version 10.0.2.1", "Chrome/120.0.0.0", "10.0.19045.3693", "1.2.3.4.5",
		"pkg==2.1.0.3", "react@18.2.0", "v0.0.0-20241020182733-b788ff22d5a6",
		"order 0123456789", "Order number is 0123456789", "4111.111111111111", "Order no. 030-1234567",
		"Bestellnummer: 0471123456", "заказ № 89161234567", "ORD-2024-000123", "INV-0123-456789",
		"302-1234567-1234567",
		"#100234567", "order 4111111111111111", "4111111111111112", "ISBN 978-3-16-148410-0", "DE89370400440532013001",
		"1 234 567,89", "+1234.567891", "0.4111111111111111", "1,000,000", "3+123456789", "550e8400-e29b-41d4-a716-446655440000",
		"127.0.0.1", "0.0.0.0", "255.255.255.0", "::1", "a[1::2]", "std::vector", "00:1a:2b:3c:4d:5e",
		"git@example.org:a/b.git", "logo@2x.png",
	} {
		if got := d.Find("See " + s + " here"); got != nil {
			t.Errorf("%q was taken for %v", s, got)
		}
	}
}

func TestOnlyTheChosenKindsAndPatterns(t *testing.T) {
	s := "anna@example.org, 203.0.113.7, CUST-123456"
	if got := detector(t, []Kind{IP}, `CUST-\d+`).Find(s); len(got) != 2 || got[0].Kind != IP || got[1].Kind != Pattern {
		t.Errorf("got %v", got)
	}
	for _, pattern := range []string{"(", "a*"} {
		if _, err := New(nil, []string{pattern}); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func TestAValueStaysHiddenWithoutItsForm(t *testing.T) {
	d := detector(t, Kinds)
	m, other := d.Mask("key"), d.Mask("another key")
	p := m.Hide("4111111111111111")
	if got := m.Hide("x4111111111111111y"); got != "x"+p+"y" {
		t.Errorf("got %q", got)
	}
	if d.Mask("key").Hide("4111111111111111") != p || other.Hide("4111111111111111") == p || other.Restore(p) != p {
		t.Error("a placeholder must depend on the value and the key alone")
	}
}

func TestAStreamIsRestoredWhereverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m := detector(t, Kinds, `CUST-\d+`).Mask("key")
	words := []string{"anna@example.org", "+49 30 1234567", "203.0.113.7", "CUST-1", "E", "EMAIL_", "IP_00000000", "P", "größer", "\n"}
	for range 500 {
		var text, got string
		for range random.IntN(8) {
			text += words[random.IntN(len(words))] + []string{", ", "; ", ""}[random.IntN(3)]
		}
		masked := m.Hide(text)
		for s := m.Stream(); masked != ""; {
			n := 1 + random.IntN(len(masked))%20
			got, masked = got+s.Next(masked[:n]), masked[n:]
			if masked == "" {
				got += s.Rest()
			}
		}
		if got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	}
	if got := m.Stream().Next("Hello"); got != "Hello" {
		t.Errorf("of plain text, only %q was shown", got)
	}
}

func TestArgumentsStayJSON(t *testing.T) {
	m := detector(t, nil, `<.*>`).Mask("key")
	args := `{"a": "x <say \"hi\"\\>", "n": 1.50, "b":"\u00e9"}`
	masked := InJSON(args, m.Hide)
	if !json.Valid([]byte(masked)) || strings.Contains(masked, "say") || InJSON(masked, m.Restore) != args {
		t.Errorf("%s became %s", masked, InJSON(masked, m.Restore))
	}
}

func BenchmarkFind(b *testing.B) {
	d, _ := New(Kinds, nil)
	for name, piece := range map[string]string{
		"prose":   "Nothing of note is said in sentence 12 of the report. ",
		"dense":   "Write to anna@example.org before 15.03.2024 about the 40 open items in the report. ",
		"digits":  "0123 4567 ",
		"letters": "a",
	} {
		for size, bytes := range map[string]int{"100kB": 1e5, "1MB": 1e6} {
			b.Run(name+"/"+size, func(b *testing.B) {
				s := "@ " + strings.Repeat(piece, bytes/len(piece))
				b.SetBytes(int64(len(s)))
				for b.Loop() {
					d.Find(s)
				}
			})
		}
	}
}
