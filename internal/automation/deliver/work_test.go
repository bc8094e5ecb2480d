package deliver

import (
	"errors"
	"testing"
	"time"
)

func TestRetriesLastAboutADayAndThenEnd(t *testing.T) {
	d, waited := Delivery{State: Pending, SealedText: "x"}, time.Duration(0)
	for d.State == Pending && d.Attempts < 100 {
		d.Attempts++
		d.conclude(later{error: errors.New("busy")}, 2*time.Second)
		if d.State == Pending {
			waited += time.Until(d.DueAt.Time)
		}
	}
	if d.State != Failed || d.Attempts != 14 || d.SealedText != "" || waited < 20*time.Hour || waited > 24*time.Hour {
		t.Errorf("%+v after %s", d, waited)
	}
}
