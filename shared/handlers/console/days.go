package console

import (
	"time"

	"github.com/paidonce/paidonce/shared/domain/refusal"
)

// dayFilters are the fields that narrow a list to some days.
func dayFilters() []field {
	return []field{{Kind: day, Name: "from", Label: "From (UTC)"}, {Kind: day, Name: "to", Label: "To (UTC)"}}
}

// days returns the start of the query's first day and the end of its last. Either is zero if that side is open.
func (req *request) days() (since, until time.Time, err error) {
	since, err = req.day("from", "first")
	if err != nil {
		return since, until, err
	}
	last, err := req.day("to", "last")
	if err != nil || last.IsZero() {
		return since, until, err
	}
	if last.Before(since) {
		return since, until, refusal.Invalid.Errorf("to", "the last day is before the first, so nothing can match")
	}
	return since, last.AddDate(0, 0, 1), nil
}

func (req *request) day(parameter, which string) (time.Time, error) {
	const firstYear, lastYear = 2000, 2200
	text := req.query(parameter)
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || t.Year() < firstYear || t.Year() > lastYear {
		return t, refusal.Invalid.Errorf(parameter, "the %s day must be a date such as 2027-01-31, in the years %d to %d, and not %.40q", which, firstYear, lastYear, text)
	}
	return t, nil
}
