package sample_test

import (
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

func TestASaleThatCannotBeToldIsRefused(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		story sample.Story
		sale  sample.Sale
	}{
		"no story":            {sample.Late, sample.Sale{Payment: "p"}},
		"subscription id":     {sample.Renewal, sample.Sale{Payment: "p"}},
		"payment id":          {sample.Purchase, sample.Sale{}},
		"needs an amount":     {sample.Purchase, sample.Sale{Payment: "p"}},
		"must be a decimal":   {sample.Purchase, sample.Sale{Payment: "p", Amount: "1,5", Currency: "USD"}},
		"needs a currency":    {sample.Purchase, sample.Sale{Payment: "p", Amount: "1"}},
		"needs a price id":    {sample.Cart, sample.Sale{Payment: "p", Currency: "USD", Items: []sample.Item{{Amount: "1"}}}},
		"is negative":         {sample.Cart, sample.Sale{Payment: "p", Currency: "USD", Items: []sample.Item{{Price: "a", Quantity: -1, Amount: "1"}}}},
		"the amount of a":     {sample.Cart, sample.Sale{Payment: "p", Currency: "USD", Items: []sample.Item{{Price: "a"}}}},
		"that it changes to":  {sample.Upgrade, sample.Sale{Payment: "p", Subscription: "s", Before: []sample.Item{{Price: "a", Amount: "1"}}}},
		"more decimal places": {sample.Purchase, sample.Sale{Payment: "p", Amount: "1.5", Currency: "JPY"}},
	} {
		if _, err := sample.Play(providers.Endpoint{Provider: "stripe"}, c.story, c.sale); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASalesTextStaysText(t *testing.T) {
	t.Parallel()
	const typed = `a"},$id\`
	listed := sample.Custom()
	listed.Fields.Link, listed.Fields.Named, listed.Fields.Currency, listed.Fields.CurrencyCode = "items.0.id", "items.0.buyer", "", "usd"
	for _, e := range []providers.Endpoint{{Provider: "yolfi"}, {Provider: "stripe"}, {Provider: "paddle"}, listed} {
		bodies, err := sample.Play(e, sample.Purchase, sample.Sale{Payment: typed, Link: typed, Named: typed, Amount: "1", Currency: "USD", Mode: event.Test})
		if err != nil {
			t.Fatal(err)
		}
		got, err := e.Read(providers.NoHeaders, bodies[len(bodies)-1])
		if err != nil {
			t.Fatal(err)
		}
		if p := got.Payment; p.IDs[0] != typed || p.Links[0] != typed || p.Named != typed || p.Currency != "USD" || e.Provider != "paddle" && got.Mode != event.Test {
			t.Errorf("%s: %s %+v", e.Provider, got.Mode, p)
		}
	}
}
