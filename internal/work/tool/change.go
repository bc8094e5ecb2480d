package tool

import (
	"remit/internal/decide/policy"
)

// A Change shows what happens to one record, field by field. All of it is untrusted text.
type Change struct {
	Record      string             `json:"record"`
	Kind        string             `json:"kind"`
	Environment policy.Environment `json:"environment"`
	// Facts say it in short: "Rows added: 3."
	Facts []string `json:"facts,omitempty"`
	// Warnings name what would be lost, left out or assumed.
	Warnings []string `json:"warnings,omitempty"`
	Fields   []Field  `json:"fields,omitempty"`
	// More counts the changed rows that Fields leaves out.
	More int `json:"more,omitempty"`
}

// A Field is an old value beside its new one.
type Field struct {
	Place string `json:"place"`          // "Line 4", "Row 12", "Columns"
	Name  string `json:"name,omitempty"` // of the column
	Old   string `json:"old"`
	New   string `json:"new"`
	By    string `json:"by,omitempty"` // who changed it, when it is published
}
