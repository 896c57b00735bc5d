package ledger

import (
	"fmt"

	"github.com/paidonce/paidonce/shared/domain/credit"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// This file has the changes of credits that callers ask for. Each is made once for its idempotency key, and a repeat returns the first entry.

// DebitKey is where the debit with an idempotency key is stored.
func DebitKey(customer, idempotencyKey string) store.Key {
	return requestKey(customer, "debit "+idempotencyKey)
}

// RefundKey is where the refund of that debit is stored.
func RefundKey(customer, idempotencyKey string) store.Key {
	return requestKey(customer, "refund "+idempotencyKey)
}

func requestKey(customer, request string) store.Key {
	return KindAdjustment.Key(event.Digest(string(CustomerKey(customer)), request))
}

// Debit spends the credits of a need, if the customer meets all of it.
func Debit(tx *store.Tx, customer, idempotencyKey string, need Need, by Operator) (*Entry, error) {
	key := DebitKey(customer, idempotencyKey)
	entry := store.Get[Entry](tx, key)
	c := store.Get[Customer](tx, CustomerKey(customer))
	if entry.At != 0 {
		return entry, entry.checkRepeat(-need.Credits)
	}
	if lack := c.Lacks(need, tx.Now); lack != "" {
		return nil, c.refuse(customer, need, lack, tx.Now)
	}
	book := c.Open(tx.Now)
	book.Debit(need.Credits)
	storeRequest(tx, book, customer, key, by)
	return entry, nil
}

// refuse says why a customer cannot be debited.
func (c *Customer) refuse(customer string, need Need, lack Lack, now event.Time) error {
	refused := &refusal.Error{Code: refusal.Conflict, Reason: string(lack)}
	switch {
	case c.Created == 0:
		refused.Code = refusal.NotFound
		refused.Cause = fmt.Sprintf("nothing was ever granted to customer %q", customer)
	case lack == MissingEntitlement:
		refused.Field = "requires"
		refused.Cause = fmt.Sprintf("the customer does not have the entitlement %q", need.Entitlement)
	default:
		refused.Field = "amount"
		refused.Cause = fmt.Sprintf("is more than the balance of %d", c.Spendable(now))
	}
	return refused
}

// RefundDebit returns some of a debit, or all of it if the amount is zero. A debit can be refunded once.
func RefundDebit(tx *store.Tx, customer, idempotencyKey string, amount int64, by Operator) (*Entry, error) {
	key := RefundKey(customer, idempotencyKey)
	entry := store.Get[Entry](tx, key)
	// Only erasure changes a debit, and it leaves the amounts.
	debit := store.Peek[Entry](tx, DebitKey(customer, idempotencyKey))
	c := store.Get[Customer](tx, CustomerKey(customer))
	spent := -debit.Amount
	if amount == 0 {
		amount = spent
	}
	switch {
	case debit.At == 0:
		return nil, refusal.NotFound.Errorf("", "customer %q has no debit with that idempotency key", customer)
	case amount > spent:
		return nil, refusal.Invalid.Errorf("amount", "is more than the %d that the debit spent", spent)
	case entry.At != 0 && entry.Amount != amount:
		return nil, refusal.Conflict.Errorf("amount", "a debit is refunded once, and %d of this one already were", entry.Amount)
	case entry.At != 0:
		return entry, nil
	}
	book := c.Open(tx.Now)
	// An order's lots change only together with its customer, whose version the commit checks.
	book.Refund(debit.Entry, amount, func(order string) *credit.Lots { return &store.Peek[Order](tx, KindOrder.Key(order)).Lots })
	storeRequest(tx, book, customer, key, by)
	entry.DebitAt = debit.At
	collectLapsed(tx, c)
	return entry, c.checkBalance(tx.Now)
}

// Adjust adds or removes credits. If the caller says which version or balance it saw, two operators mending the same fault mend it once.
func Adjust(tx *store.Tx, customer, idempotencyKey string, amount int64, seen *int64, by Operator) (*Entry, error) {
	key := requestKey(customer, "adjust "+idempotencyKey)
	entry := store.Get[Entry](tx, key)
	tx.Prefetch(CustomerKey(customer))
	if entry.At != 0 {
		return entry, entry.checkRepeat(amount)
	}
	c := getCustomer(tx, CustomerKey(customer))
	if err := c.checkVersion(by.Seen, tx.Now); err != nil {
		return nil, err
	}
	if balance := c.Spendable(tx.Now); seen != nil && *seen != balance {
		return nil, refusal.Conflict.Errorf("balance", "is now %d, not %d", balance, *seen)
	}
	book := c.Open(tx.Now)
	book.Adjust(amount)
	c.LastAdjustment = Adjustment{At: c.LastEntry, By: by.Name, Amount: amount}
	storeRequest(tx, book, customer, key, by)
	return entry, c.checkBalance(tx.Now)
}

func (e *Entry) checkRepeat(amount int64) error {
	if e.Amount != amount {
		return refusal.Conflict.Errorf("Idempotency-Key", "was already used with another amount")
	}
	return nil
}

func (c *Customer) checkBalance(now event.Time) error {
	if c.isPastMaxBalance(now) {
		return refusal.Conflict.Errorf("amount", "would take the balance past %d", int64(maxBalance))
	}
	return nil
}

func storeRequest(tx *store.Tx, book *credit.Book, customer string, key store.Key, by Operator) {
	mentionAddressesIn(tx, by.Note, key)
	storeEntries(tx, book.Entries, Entry{Customer: CustomerKey(customer), By: by.Name, Note: by.Note}, key)
}
