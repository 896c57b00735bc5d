package shop

import (
	"testing"
	"time"
)

func TestWithCare(t *testing.T) {
	if !Allowed(0) || Allowed(9) || Total(5, 0) != 0 || Pause() != 2*time.Second || Ships(true, false) || Last(3) != 2 || Left(5, 2, 0) != 3 {
		t.Fail()
	}
}

func TestCarelessly(t *testing.T) {
	if Refund(5) == 0 || !Enters(true, true) {
		t.Fail()
	}
}
