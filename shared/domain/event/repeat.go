package event

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/money"
)

// Contradicts reports whether two events with one id state different facts.
// A fact that only one of them has is no contradiction, so a parser that
// learns to read a new field does not turn repeats into conflicts.
func (e Event) Contradicts(f Event) bool {
	e = e.Anonymous()
	f = f.Anonymous()
	if differ(e.Type, f.Type) || e.Subscription != nil && f.Subscription != nil && e.Subscription.ID != f.Subscription.ID {
		return true
	}
	if e.Payment == nil || f.Payment == nil {
		return false
	}
	p := e.Payment
	q := f.Payment
	return diverge(p.IDs, q.IDs) || diverge(p.References, q.References) || diverge(p.Links, q.Links) || diverge(p.Orders, q.Orders) ||
		differ(p.Subscription, q.Subscription) || differ(p.Named, q.Named) || differ(p.Customer, q.Customer) || differ(p.Status, q.Status) ||
		differ(p.Currency, q.Currency) || differ(p.Token, q.Token) || differ(p.PeriodEnd, q.PeriodEnd) ||
		unequal(p.Subtotal, q.Subtotal) || unequal(cmp.Or(p.Captured, p.Total), cmp.Or(q.Captured, q.Total)) || linesDiffer(p.Lines, q.Lines) ||
		unequal(p.Received, q.Received) ||
		unequal(p.RefundTotal, q.RefundTotal) || reversalsDiffer(p.Refunds, q.Refunds) || reversalsDiffer(p.Disputes, q.Disputes)
}

// hidden starts a digest that stands in for a buyer-set name. No id contains a space.
const hidden = "digest "

// isHidden checks the whole form, because a buyer can type the prefix too.
func isHidden(name string) bool {
	digest, ok := strings.CutPrefix(name, hidden)
	return ok && len(digest) == 26 && strings.Trim(digest, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

func hide(name string) string {
	if name == "" || isHidden(name) {
		return name
	}
	return hidden + Digest(name)
}

// Anonymous returns the event without its buyer details, still fit for Contradicts.
func (e Event) Anonymous() Event {
	if e.Payment == nil {
		return e
	}
	p := *e.Payment
	p.Email = ""
	p.ProviderCustomer = ""
	p.Named = hide(p.Named)
	p.Customer = hide(p.Customer)
	e.Payment = &p
	return e
}

// Digest names a sequence of strings in 26 lower-case letters and digits (130 bits of SHA-256).
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:20])[:26])
}

// diverge reports whether each list has an id that the other lacks.
func diverge(a, b []string) bool {
	n := len(union(a, b))
	return n > len(union(a, nil)) && n > len(union(b, nil))
}

func unequal(a, b money.Amount) bool { return a.Known() && b.Known() && a.Cmp(b) != 0 }

func reversalsDiffer(a, b []Reversal) bool {
	return len(a) > 0 && len(b) > 0 && !slices.ContainsFunc(a, func(x Reversal) bool {
		return slices.ContainsFunc(b, func(y Reversal) bool {
			return x.ID == y.ID && x.Outcome == y.Outcome && !unequal(x.Amount, y.Amount)
		})
	})
}

// linesDiffer reports whether two lists that both name their prices bill for other prices or quantities.
func linesDiffer(a, b []Line) bool {
	if !(Payment{Lines: a}).Itemized() || !(Payment{Lines: b}).Itemized() {
		return false
	}
	return !slices.EqualFunc(a, b, func(x, y Line) bool { return x.Price == y.Price && x.Quantity == y.Quantity })
}
