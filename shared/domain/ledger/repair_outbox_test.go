package ledger_test

import (
	"testing"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func TestALostDeliveryIsWrittenAnewWithItsOwnType(t *testing.T) {
	t.Parallel()
	replaces := does(func(tx *store.Tx) error { return ledger.ReplaceLicenses(tx, "o", "", nil, ops) })
	redeliversElsewhere := does(func(tx *store.Tx) error { return ledger.Redeliver(tx, "o", "crm", ops) })
	for name, steps := range map[string][]step{
		"replaced keys": {replaces},
		"replaced keys, and a redelivery elsewhere": {replaces, deliversAll, redeliversElsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := shop(t)
			sold := terms(false)
			sold.Grants = append(sold.Grants, ledger.Grant{Type: ledger.GrantDelivery, Destination: "crm"})
			w.do(registerAs(ledger.Registration{ID: "o", Terms: sold, Free: true}))
			for _, step := range steps {
				step(w)
			}
			lost := ledger.DeliveryKey("o", "shop", 2)
			delete(w.items, lost)
			w.repair(w.now)
			expectEqual(w, "its type", w.delivery(lost).Type, ledger.LicenseReplaced)
		})
	}
}
