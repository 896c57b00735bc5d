package script

import (
	"testing"
	"time"
)

func TestAPeriodWithNoEndLastsAMonthAndStopsAtAShortMonthsEnd(t *testing.T) {
	t.Parallel()
	for day, want := range map[int]string{15: "2027-02-15", 31: "2027-02-28"} {
		s := Script{Sale: Sale{At: time.Date(2027, time.January, day, 0, 0, 0, 0, time.UTC)}}
		if _, end := s.Period(); end.Format(time.DateOnly) != want {
			t.Errorf("a period from %d January ends at %s, want %s", day, end, want)
		}
	}
}
