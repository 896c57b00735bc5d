package providers_test

import (
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/providertest"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func bodiesOf(t *testing.T, e providers.Endpoint, story sample.Story) [][]byte {
	t.Helper()
	bodies, err := sample.Play(e, story, sample.Sale{Payment: "p1", Amount: "49.00", Currency: "USD"})
	if err != nil {
		t.Fatal(err)
	}
	return bodies
}

func TestTheProvidersCustomerIsReadAndMakesNoRepeatAConflict(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, field string }{
		"stripe": {`"currency":`, `"customer":`}, "paddle": {`"origin":`, `"customer_id":`}, "yolfi": {`"invoiceId":`, `"customerId":`},
	} {
		e := providers.Endpoint{Provider: name, Account: "shop"}
		for _, body := range bodiesOf(t, e, sample.Purchase) {
			without := providertest.ReadOne(t, e, string(body))
			if without.Payment == nil || without.Payment.Status != event.Paid {
				continue
			}
			for value, want := range map[string]string{`"Buyer_1"`: "Buyer_1", `[1]`: ""} {
				with := providertest.ReadOne(t, e, strings.Replace(string(body), c.before, c.field+value+","+c.before, 1))
				if with.Payment.ProviderCustomer != want || without.Contradicts(with) || with.Anonymous().Payment.ProviderCustomer != "" {
					t.Errorf("%s with the customer %s reads as %+v", name, value, with.Payment)
				}
			}
		}
	}
}

func TestARefundOrADisputeIsKnownByTheProvidersOwnID(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider string
		story    sample.Story
		prefix   string
	}{{"stripe", sample.Refund, "re_"}, {"paddle", sample.Refund, "adj_"}, {"paddle", sample.DisputeLost, "adj_"}, {"btcpay", sample.Refund, ""}} {
		e := providers.Endpoint{Provider: c.provider, Account: "shop"}
		id := ""
		for _, read := range providertest.Read(t, e, bodiesOf(t, e, c.story)...) {
			id = max(id, read.ReversalID)
		}
		if id == "" || !strings.HasPrefix(id, c.prefix) {
			t.Errorf("the story %q at %s has the id %q", c.story, c.provider, id)
		}
	}
}
