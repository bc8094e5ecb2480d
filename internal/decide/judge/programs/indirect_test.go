package programs

import "testing"

func TestEveryConditionForOpeningHasItsRow(t *testing.T) {
	for name, conditions := range opensUnnamed {
		if row := Find(name); row == nil || row.OpensUnnamed() != conditions {
			t.Errorf("%q is not the first name of a row", name)
		}
	}
}
