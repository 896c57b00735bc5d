package reconcile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/money"
)

// File is an export that has been read and checked to its end.
type File struct {
	// rows are pointers because a row is large, and a growing slice of them would be in memory twice.
	rows []*row
	// dated is set if the rows have dates.
	dated bool
	// ownIDs is set if the ids come from the column that the provider's own file has them in.
	ownIDs bool
	// unfit says why the file can be compared and not applied.
	unfit error
	// noKinds names the column that would tell a subscription's period from its other payments, if the file lacks it.
	noKinds string
	// aliases are the payments' other ids.
	aliases map[string]bool
	// transfers has the latest further transfer of each payment.
	transfers map[string]row
	// byID leads to a payment's place in rows.
	byID    map[string]int
	repeats int
	// unpaid counts the rows of each status that means neither paid nor refunded.
	unpaid map[string]int
	// refunds has the line of each refund by its reference, since it may have an id of its own.
	refunds map[string]int
	// reversals is the same for rows that may as well be other payments of one checkout. They mark only a payment whose id they name.
	reversals map[string]int
}

// maxFaults is how many faulty lines are named before reading stops.
const maxFaults = 10

// Read returns a File only if every line is sound. Otherwise the error names each faulty line, its value and the fix.
func Read(r io.Reader, l Layout) (*File, error) {
	if l.CurrencyCode != "" {
		if _, err := money.ParseCurrency(l.CurrencyCode); err != nil {
			return nil, fmt.Errorf("--currency-code %w", err)
		}
	}
	s, err := open(r, l.columns)
	if err != nil {
		return nil, err
	}
	f := newFile(s, l)
	own := l.recognizes(s.header)
	var faults []error
	for rows := 1; len(faults) < maxFaults; rows++ {
		record, line, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.Join(append(faults, err)...)
		}
		if rows > maxRows {
			faults = append(faults, fmt.Errorf("line %d: the file has over 1,000,000 rows; export a shorter period at a time", line))
			break
		}
		row, err := (&cells{sheet: s, Layout: l, record: record, own: own}).row(line)
		if err == nil {
			err = f.add(row)
		}
		// An unknown status is named once, however many rows have it.
		if err != nil && !slices.ContainsFunc(faults, func(named error) bool { return errors.Is(named, err) }) {
			faults = append(faults, fmt.Errorf("line %d: %w", line, err))
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if err := f.joinTransfers(); err != nil {
		return nil, err
	}
	return f, nil
}

func newFile(s *sheet, l Layout) *File {
	f := &File{
		dated: s.has("date") || s.has("listed"), byID: map[string]int{}, aliases: map[string]bool{}, transfers: map[string]row{},
		unpaid: map[string]int{}, refunds: map[string]int{}, reversals: map[string]int{},
	}
	if kinds := l.Export.KindColumn; kinds != "" && s.position(kinds) < 0 {
		f.noKinds = kinds
	}
	if !l.recognizes(s.header) {
		return f
	}
	f.ownIDs = l.hasOwnIDs(s)
	if needed := lacking(s.header, l.Export.Needs); len(needed) > 0 {
		f.unfit = fmt.Errorf("nothing was applied: without %s a row could grant the wrong thing; %s", strings.Join(needed, ", "), l.Export.Advice)
	}
	return f
}

// Dated reports whether the rows have dates.
func (f *File) Dated() bool { return f.dated }

// CheckFit says why the file can be compared and not applied, if that is so.
func (f *File) CheckFit() error { return f.unfit }

// CheckMode refuses a file that has payments of another mode than the stack's.
func (f *File) CheckMode(stack event.Mode) error {
	for _, r := range f.rows {
		if r.Mode != "" && r.Mode != stack {
			return fmt.Errorf("line %d: payment %s is a %s payment, and this is a %s stack; export the %[4]s payments, or use the other stack", r.line, r.ID, r.Mode, stack)
		}
	}
	return nil
}

// joinTransfers dates each payment by its last transfer. That waits for the end of the file, since a spreadsheet may have sorted the rows.
func (f *File) joinTransfers() error {
	byLine := func(a, b row) int { return a.line - b.line }
	for _, transfer := range slices.SortedFunc(maps.Values(f.transfers), byLine) {
		i, found := f.byID[transfer.ID]
		if !found {
			return fmt.Errorf("line %d: it is a further transfer to %s, whose first row is not in the file; use the provider's file as it was downloaded", transfer.line, transfer.ID)
		}
		if transfer.PaidAt.After(f.rows[i].PaidAt) {
			f.rows[i].PaidAt = transfer.PaidAt
		}
	}
	return nil
}

func (f *File) add(r row) (err error) {
	if r.continues {
		f.repeats++
		if !r.PaidAt.Before(f.transfers[r.ID].PaidAt) {
			f.transfers[r.ID] = r
		}
		return nil
	}
	for _, alias := range r.Aliases {
		f.aliases[alias] = true
	}
	if !r.paid && !r.reversed {
		f.unpaid[strings.ToLower(r.status)]++
	}
	if r.refund && r.Reference != "" {
		f.refunds[r.Reference] = r.line
	} else if r.reversed && !r.paid && r.Reference != r.ID {
		f.reversals[r.Reference] = r.line
	}
	if i, seen := f.byID[r.ID]; seen {
		f.repeats++
		*f.rows[i], err = f.rows[i].merge(r)
	} else if r.ID != "" {
		f.byID[r.ID] = len(f.rows)
		f.rows = append(f.rows, &r)
	}
	return err
}

// lists reports whether the file has a payment under an id.
func (f *File) lists(id string) bool {
	_, found := f.byID[id]
	return found || f.aliases[id]
}

// span is the time from the file's first payment to its last. It is zero if they have no dates.
func (f *File) span() (s parse.Span) {
	for _, r := range f.rows {
		if r.listed.Start.IsZero() {
			continue
		}
		end := r.listed.End
		if end.Equal(r.listed.Start) {
			end = end.Add(time.Millisecond)
		}
		if s.Since.IsZero() || r.listed.Start.Before(s.Since) {
			s.Since = r.listed.Start
		}
		if end.After(s.Until) {
			s.Until = end
		}
	}
	return s
}
