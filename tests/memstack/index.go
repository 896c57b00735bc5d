package memstack

import "github.com/paidonce/paidonce/tests/memaws"

// FreezeIndexes is memaws.Server.FreezeIndexes.
func (s *Stack) FreezeIndexes(lags func(partition string) bool) { s.cloud.FreezeIndexes(lags) }

// ReadUnits returns the read capacity that some work took, and how many calls it made. Call it when no other work is under way.
func (s *Stack) ReadUnits(work func()) (units float64, calls int) {
	s.cloud.Observe = func(c memaws.Call) {
		read, _ := c.Units()
		units += read
		calls++
	}
	work()
	s.cloud.Observe = nil
	return units, calls
}
