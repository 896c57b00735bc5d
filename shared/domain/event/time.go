package event

import "time"

// Time is a moment in Unix milliseconds. Zero means "not known".
type Time int64

// At converts from the standard type; its zero value stays zero.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMilli())
}

// Std converts to the standard type, in UTC; zero stays the zero value.
func (t Time) Std() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).UTC()
}

// Add returns t moved by d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Within reports whether t is at most d before or after u.
func (t Time) Within(d time.Duration, u Time) bool { return u.Add(-d) <= t && t <= u.Add(d) }

// Earliest returns the earlier of two times, of which either may be unknown.
func Earliest(a, b Time) Time {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
