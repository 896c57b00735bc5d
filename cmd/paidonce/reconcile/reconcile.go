// Package reconcile compares a provider's CSV export with a stack's payments,
// and sends those that an outage lost down the path of a polled payment.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidonce/paidonce/cmd/paidonce/parse"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
)

// senders bounds the payments that are sent at once.
const senders = 4

// Options says what to do with a file.
type Options struct {
	Endpoint string
	// Span leaves out the rows that are dated outside it, and is where absent payments are looked for. The default is the file's own.
	Span  parse.Span
	Apply bool
	// TokenPrices says that amounts in a token are prices, and may be sent.
	TokenPrices bool
	// Discounts lets rows through that could hide a part capture or a lower price: a total under the price, and a part refund.
	Discounts bool
	// AllNew says that the file holds only payments that the stack lacks.
	AllNew bool
	// Stage announces a stage of some steps, or -1. The function that it returns counts steps, from any goroutine.
	Stage func(name string, steps int) (advance func(steps int))
}

// Report is what a run found and did.
type Report struct {
	Findings []Finding `json:"findings"`
	// Payments counts the file's ids, and Repeats its further rows for the same ids.
	Payments int `json:"payments"`
	Repeats  int `json:"repeats"`
	Matched  int `json:"matched"`
	// Unpriced counts the paid rows whose amounts could not be compared.
	Unpriced int `json:"unpriced"`
	// Refunded counts the payments that are unknown here and have all gone back, so that nothing is owed.
	Refunded int            `json:"refunded"`
	Unpaid   map[string]int `json:"unpaid"`
	Outside  int            `json:"outside"`
	// Since and Until are where absent payments were looked for. With neither, they were not.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Count is the number of findings of a kind.
func (r Report) Count(kind Kind) (n int) {
	for _, f := range r.Findings {
		if f.Kind == kind {
			n++
		}
	}
	return n
}

// Differences is the number of findings that remain.
func (r Report) Differences() int { return len(r.Findings) - r.Count(Applied) }

// repair is a row that can be sent, and the findings that hold as long as it is not.
type repair struct {
	row
	findings []Finding
}

type run struct {
	Options
	api    *client.Client
	file   *File
	report Report
	// known counts the rows that the stack has heard of, and missing are those that can be sent to it.
	known   int
	missing []row
	// updates are what can be sent about payments that the stack has confirmed.
	updates []repair
	// short has the references of the file's payments that the stack knows as partial or late.
	short map[string]string
	// loose has the line of each refund that names no payment, by its sum.
	loose map[wire.Price]int
}

// Run compares, and then applies if it is asked to. With an error it returns what it had done.
func Run(ctx context.Context, api *client.Client, f *File, o Options) (Report, error) {
	span := cmp.Or(o.Span, f.span())
	r := &run{short: map[string]string{}, loose: map[wire.Price]int{}, Options: o, api: api, file: f, report: Report{Payments: len(f.rows), Repeats: f.repeats, Unpaid: f.unpaid, Since: span.Since, Until: span.Until}}
	err := r.compare(ctx)
	if err == nil && span != (parse.Span{}) {
		err = r.findAbsent(ctx, span)
	}
	r.withhold()
	if err == nil && o.Apply && r.known == 0 && !o.AllNew && !f.ownIDs {
		err = r.checkIDs(ctx)
	}
	if err == nil {
		err = r.withholdUnexplained(ctx)
	}
	repairs := r.updates
	for _, row := range r.missing {
		repairs = append(repairs, repair{row, []Finding{row.finding(Missing, wire.Payment{}, "%s is paid in the file, and not here", row.describe())}})
	}
	if err == nil && o.Apply {
		err = r.apply(ctx, repairs)
	}
	for _, repair := range repairs {
		r.add(repair.findings...)
	}
	slices.SortStableFunc(r.report.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Line, b.Line)) })
	return r.report, err
}

func (r *run) add(found ...Finding) { r.report.Findings = append(r.report.Findings, found...) }

func (r *run) compare(ctx context.Context) error {
	advance := r.Stage("Comparing", len(r.file.rows))
	for rows := range slices.Chunk(r.file.rows, wire.MaxLimit) {
		var ids []string
		for _, row := range rows {
			ids = append(append(ids, row.ID), row.Aliases...)
		}
		payments, err := r.lookUp(ctx, ids)
		if err != nil {
			return err
		}
		byID := map[string]wire.Payment{}
		for _, p := range payments {
			for _, id := range p.IDs {
				byID[id] = p
			}
		}
		r.known += len(payments)
		for _, row := range rows {
			r.judgeByAnyID(*row, byID)
		}
		advance(len(rows))
	}
	return nil
}

// lookUp returns the payments that the stack knows by some ids. The stack refuses a lookup whose
// answer would be too large, so a refused one is repeated in halves. A refusal of a single id is final.
func (r *run) lookUp(ctx context.Context, ids []string) ([]wire.Payment, error) {
	if len(ids) <= wire.MaxLimit {
		page, err := client.Post[wire.Page[wire.Payment]](ctx, r.api, "/v1/payments/lookup", wire.PaymentLookup{Endpoint: r.Endpoint, IDs: ids})
		if client.StatusOf(err) != http.StatusUnprocessableEntity || len(ids) == 1 {
			return page.Items, err
		}
	}
	half := len(ids) / 2
	first, err := r.lookUp(ctx, ids[:half])
	if err != nil {
		return nil, err
	}
	second, err := r.lookUp(ctx, ids[half:])
	return append(first, second...), err
}

// judgeByAnyID files a row whose payment the stack may know only by an alias, or as two payments that no event has joined.
func (r *run) judgeByAnyID(row row, byID map[string]wire.Payment) {
	p := byID[row.ID]
	for _, alias := range row.Aliases {
		other := byID[alias]
		row.Subscription = cmp.Or(row.Subscription, other.Subscription)
		switch {
		case other.ID == p.ID || !other.Status.Confirmed():
		case (p.Held() || len(p.Reversals) > 0) && r.covers(row) && row.sharesCurrency(other):
			r.updates = append(r.updates, repair{row.updating(other), []Finding{row.finding(Missing, other, "it pays %s in the file, and nothing here joins the two", alias)}})
			return
		default:
			p = other
		}
	}
	r.judge(row, p)
}

func (r *run) covers(row row) bool { return row.PaidAt.IsZero() || r.Span.Contains(row.PaidAt) }

// judge files one row. The payment is zero if the stack has not heard of it.
func (r *run) judge(row row, p wire.Payment) {
	r.notice(row, p)
	refundLine := cmp.Or(r.file.refunds[cmp.Or(row.Reference, row.ID)], r.file.refunds[row.ID], r.file.reversals[row.ID])
	if row.paid && refundLine != 0 {
		row.reversed = true
		row.statesReversals = false
	}
	if row.Invalid && (p.Status == event.Pending || p.Status.Confirmed()) {
		// The stack saw money that the file no longer shows.
		row.paid = true
	}
	switch {
	case !r.covers(row):
		r.report.Outside++
	case !row.lacks(p) || !row.paid && p.Status.Confirmed():
		r.judgeKnown(row, p)
	case !row.paid && !row.reversed:
	case row.allReturned() && !row.statesReversals:
		r.report.Refunded++
	case row.reversed && !row.statesReversals:
		r.add(row.finding(Missing, p, "it is never applied, as it is refunded or disputed on line %d; %s", cmp.Or(refundLine, row.line), remedy))
	case row.inToken(p) && !r.TokenPrices:
		r.add(row.finding(Missing, p, "it is not applied, as %s %s is in a token; name the columns of the price, or pass --token-prices", row.Amount, row.Currency))
	default:
		r.missing = append(r.missing, row)
	}
}

// judgeKnown files a row whose payment the stack has confirmed.
func (r *run) judgeKnown(row row, p wire.Payment) {
	found := row.differences(p)
	switch {
	case len(found) == 0:
		r.report.Matched++
	case row.hasNewReversal(p) || len(row.newFlags(p)) > 0 && row.sharesCurrency(p):
		r.updates = append(r.updates, repair{row.updating(p), found})
	default:
		r.add(found...)
	}
	if row.paid && !row.comparable(p) {
		r.report.Unpriced++
	}
}

// updating leaves out of a row what would find an order or name a buyer, since the stack has the provider's own word on those.
func (r row) updating(p wire.Payment) row {
	r.Reference = ""
	r.Link = ""
	r.Named = ""
	r.Email = ""
	r.Order = ""
	if r.onlyTotal && p.Amount.Known() {
		r.Amount = p.Amount
		r.onlyTotal = false
	}
	return r
}

func (r *run) findAbsent(ctx context.Context, span parse.Span) error {
	advance := r.Stage("Looking for absent payments", -1)
	query := client.Query(wire.Window{Since: span.Since, Until: span.Until, Oldest: true, Limit: wire.MaxLimit}, map[string]string{"endpoint": r.Endpoint})
	for p, err := range client.All[wire.Payment](ctx, r.api, "/v1/payments", query) {
		if err != nil {
			return err
		}
		advance(1)
		if !p.Status.Confirmed() || slices.ContainsFunc(p.IDs, r.file.lists) {
			continue
		}
		if movedMoney(p) {
			r.add(row{}.finding(Absent, p, "paid here at %s, and not in the file", p.Date.Format(time.RFC3339)))
		}
		if p.Held() {
			r.add(row{}.unfulfilled(p))
		}
	}
	return nil
}

// apply sends the repairs, and replaces their findings. One that is refused stops no other, and any other failure stops them all.
func (r *run) apply(ctx context.Context, repairs []repair) error {
	advance := r.Stage("Applying", len(repairs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(senders)
	for i := range repairs {
		group.Go(func() error {
			row := repairs[i].row
			row.Endpoint = r.Endpoint
			p, err := client.Post[wire.Payment](ctx, r.api, "/v1/payments", row.PolledPayment)
			switch status := client.StatusOf(err); {
			case status == http.StatusUnprocessableEntity || status == http.StatusConflict:
				repairs[i].findings = []Finding{row.finding(Missing, p, "it was refused: %v", err)}
			case err != nil:
				return fmt.Errorf("stopped at line %d, and it is safe to run again: %w", row.line, err)
			default:
				repairs[i].findings = append(row.differences(p), row.finding(Applied, p, "%s is now %s", row.describe(), p.State))
			}
			advance(1)
			return nil
		})
	}
	return group.Wait()
}
