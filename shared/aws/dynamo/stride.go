package dynamo

import (
	"context"
	"slices"
)

// Stride is as much of a range as one query of each partition showed in full.
type Stride struct {
	// Entries are in order, and no unread entry comes before any of them.
	Entries []Entry
	// Read is how many entries were read, which includes those that had to be left for the next stride.
	Read int
	// More is set if the range may go on after the last entry.
	More bool
}

// Stride asks each partition once for the range's limit of entries. Unlike Page, it takes a known number of calls, and gives no set number of entries.
func (t *Table) Stride(ctx context.Context, index Index, r Range) (Stride, error) {
	found := make([][]Entry, len(index.partitions))
	if err := t.fill(ctx, index, found, func([]Entry) (Range, bool) { return r, true }); err != nil {
		return Stride{}, err
	}
	all := slices.Concat(found...)
	s := Stride{Read: len(all)}
	whole := r
	whole.Limit = len(all)
	s.Entries, _ = whole.Cut(all)
	for _, got := range found {
		if len(got) <= r.Limit {
			continue
		}
		s.More = true
		if last := slices.IndexFunc(s.Entries, got[len(got)-1].isAt); last >= 0 {
			s.Entries = s.Entries[:last+1]
		}
	}
	return s, nil
}
