package service

import (
	"context"
	"strings"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/personal"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// Recover has the orders that were bought with an address mailed to it again. Anyone may ask, and it refuses only text that is no address.
// It leaves looking for those orders to the dispatcher, so neither its answer nor its timing can tell whether there are any.
func (s *Service) Recover(ctx context.Context, address string) error {
	address = strings.TrimSpace(address)
	if !personal.IsMailbox(address) {
		return refusal.Invalid.Errorf("email", "must be an e-mail address")
	}
	return s.stack.Run(ctx, func(tx *store.Tx) error { ledger.RequestReminder(tx, address); return nil })
}
