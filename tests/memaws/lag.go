package memaws

// FreezeIndexes has queries of some partitions answer from the indexes as they are now, until it is called again.
// Partitions lag one by one, so an item that moves can then show in two places, or in none. Nil ends the lag.
func (s *Server) FreezeIndexes(lags func(partition string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lags = lags
	for _, t := range s.tables {
		for _, x := range t.indexes {
			x.frozen = x.entries.Copy()
		}
	}
}
