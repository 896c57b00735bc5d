package acceptance

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
)

const buyer = "Buyer.One@example.com"

// productSale is a sale with no backend, whose customer is the named one, or else the buyer's address.
func productSale(s *scenario.Shop, named string, more ...wire.Promise) scenario.Sale {
	s.Helper()
	sale := viaLink(s.NewSale(scenario.Yolfi()), scenario.ID("link_"), named)
	sale.Email, sale.Customer = buyer, named
	if named == "" {
		sale.Customer = strings.ToLower(buyer)
	}
	putProduct(s, sale, more...)
	s.Pay(sale)
	sale.ID = s.Payment(sale).Order
	return sale
}

func erase(s *scenario.Shop, customer string) wire.Erasure {
	s.Helper()
	return scenario.Post[wire.Erasure](s, client.Path("v1", "customers", customer, "erase"), struct{}{})
}

func TestErasureLeavesNoDetailAndAReplayBringsNoneBack(t *testing.T) {
	t.Parallel()
	for name, named := range map[string]string{"known by address": "", "known by id": "user-9"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := unswept(t)
			sale := productSale(s, named, s.Destination(ledger.Manual).Grant())
			s.Delivery(sale, 1)
			paid := s.Confirmation(sale).Body
			stray, neighbor := viaLink(sale.Again(), "link_unknown", ""), viaLink(sale.Again(), sale.Link, "")
			neighbor.Email = "someone.else@example.com"
			webhooks := []client.Request{
				s.Signed(sale.Via, paid), s.Confirmation(stray), s.Confirmation(neighbor),
				s.Signed(sale.Via, paid[:len(paid)-1]),
				s.Signed(sale.Via, bytes.Replace(paid, []byte(`"49.00"`), []byte(`"98.00"`), 1)),
			}
			s.Play(webhooks...)
			expect(s, http.StatusOK, s.APIKey, "POST /v1/customers/"+sale.Customer+"/debits", `{"amount":1,"note":"for `+buyer+`"}`, "Idempotency-Key", "1")
			scenario.Want(s, "items with the address", holding(s, buyer),
				[]store.Kind{ledger.KindAdjustment, ledger.KindBody, ledger.KindOrder, ledger.KindDelivery, ledger.KindPayment})

			scenario.Want(s, "orders erased", erase(s, sale.Customer).Orders, 1)
			scenario.Want(s, "items with the address after erasure", holding(s, buyer), nil)
			scenario.Want(s, "items changed by a repeat", erase(s, sale.Customer).Items, 0)

			// Under a new event id, the same payment is read and applied again.
			sale.At, stray.At = s.Order(sale).CreatedAt, s.Order(sale).CreatedAt
			s.Play(append(webhooks, s.Confirmation(sale), s.Confirmation(stray))...)
			scenario.Want(s, "items with the address after a replay", holding(s, buyer), nil)
			s.Expect(sale, scenario.Outcome{Licenses: 1, Credits: scenario.Credits - 1})
			order := s.Order(sale)
			if !order.Erased || order.Amount != "49.00" || len(order.Payments) != 1 || len(order.Deliveries) != 1 {
				t.Errorf("the order is %+v", order)
			}
			scenario.Want(s, "another buyer is kept", len(holding(s, neighbor.Email)) > 0, true)
		})
	}
}

func TestErasureReachesEveryPlaceThatADetailCanBeIn(t *testing.T) {
	t.Parallel()
	stray := func(s *scenario.Shop, via scenario.Endpoint) scenario.Sale {
		sale := viaLink(s.NewSale(via), "link_unknown", "")
		sale.Email = buyer
		return sale
	}
	address := strings.ToLower(buyer)
	// Each leaves the address somewhere, and returns the customer to erase.
	for name, leave := range map[string]func(*scenario.Shop) string{
		"metadata and its delivery": func(s *scenario.Shop) string {
			sale := s.NewSale(scenario.Yolfi())
			request := sale.Request(s.Destination(ledger.Manual).Grant())
			request.Metadata = wire.Metadata{"email": jsontext.Value(`"` + buyer + `"`)}
			scenario.Put[wire.Order](s, sale.Path(), request)
			s.Pay(sale)
			s.Delivery(sale, 1)
			return sale.Customer
		},
		"notes on somebody else's order": func(s *scenario.Shop) string {
			sale, note := s.NewSale(scenario.Yolfi()), wire.Note{Note: "a gift from " + buyer + "."}
			scenario.Put[wire.Order](s, sale.Path(), sale.Request())
			scenario.Post[wire.Order](s, sale.Path()+"/fulfill", note)
			return address
		},
		"an unmatched payment on a shared account": func(s *scenario.Shop) string {
			shared := scenario.Yolfi()
			shared.Shared = true
			s.Pay(stray(s, newEndpoint(s, shared)))
			return address
		},
		"a refunded payment that was never accepted": func(s *scenario.Shop) string {
			sale := viaLink(s.NewSale(scenario.Yolfi()), scenario.ID("link_"), "")
			putProduct(s, sale)
			sale.Email, sale.Amount = buyer, "1.00"
			s.Pay(sale)
			resolve(s, s.Payment(sale).OpenReviews[0], ledger.MarkRefunded)
			return address
		},
		"an operator's notes": func(s *scenario.Shop) string {
			sale := productSale(s, "user-9")
			scenario.Post[wire.Order](s, sale.Path()+"/revoke", wire.Note{Note: buyer + " asked"})
			return sale.Customer
		},
		"the note on a review of their unreadable event": func(s *scenario.Shop) string {
			e := s.Play(s.Signed(scenario.Yolfi(), []byte(`{"from":"`+buyer+`"}`)))
			scenario.Post[wire.Review](s, "/v1/reviews/"+e.OpenReviews[0]+"/resolve", wire.Decision{Action: ledger.Dismiss, Note: wire.Note{Note: "wrote to " + buyer}})
			return address
		},
		"the name on an unmatched payment, in another letter case": func(s *scenario.Shop) string {
			s.Pay(viaLink(s.NewSale(scenario.Yolfi()), "link_unknown", buyer))
			return address
		},
		"a name that is no id, beside their address": func(s *scenario.Shop) string {
			sale := stray(s, scenario.Yolfi())
			sale.Named = "Ms Buyer.One"
			s.Pay(sale)
			return address
		},
		"their id on an unmatched payment": func(s *scenario.Shop) string {
			s.Pay(viaLink(s.NewSale(scenario.Yolfi()), "link_unknown", "Buyer.One"))
			return "Buyer.One"
		},
		"a sale that names their address in another letter case": func(s *scenario.Shop) string {
			productSale(s, buyer)
			return address
		},
		"names in the notes on their own records": func(s *scenario.Shop) string {
			sale, note := s.Sell(scenario.Yolfi()), wire.Note{Note: "Buyer.One rang from 555 0100"}
			sale.Amount = "1.00"
			s.Pay(sale)
			scenario.Post[wire.Review](s, "/v1/reviews/"+s.Payment(sale).OpenReviews[0]+"/resolve", wire.Decision{Action: ledger.Fulfill, Note: note})
			scenario.Post[wire.Order](s, sale.Path()+"/revoke", note)
			expect(s, http.StatusOK, s.APIKey, "POST /v1/customers/"+sale.Customer+"/adjustments", `{"amount":1,"note":"`+note.Note+`"}`, "Idempotency-Key", "1")
			return sale.Customer
		},
		"a body that has only their checkout's id": func(s *scenario.Shop) string {
			sale := s.Sell(scenario.Yolfi())
			s.Play(s.Signed(scenario.Yolfi(), []byte(`{"name":"Buyer.One","checkoutSessionId":"`+sale.Reference+`"`)))
			return sale.Customer
		},
		"a body that escapes the address": func(s *scenario.Shop) string {
			s.Play(s.Signed(scenario.Yolfi(), []byte(`{"from":"`+strings.Replace(buyer, "@", `\u0040`, 1)+`"}`)))
			return address
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := unswept(t)
			customer := leave(s)
			person, _, _ := strings.Cut(buyer, "@")
			scenario.Want(s, "the address is stored", len(holding(s, person)) > 0, true)
			erase(s, customer)
			scenario.Want(s, "items with the address", holding(s, person), nil)
		})
	}
}

func TestEventsThatCannotApplyKeepNoDetail(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	test := viaLink(s.NewSale(scenario.Yolfi()), "link_1", buyer)
	test.Email = buyer
	foreign := test
	test.Mode, foreign.Account = event.Test, "org_other"
	s.Play(s.Confirmation(test), s.Confirmation(foreign))
	scenario.Want(s, "items with the address", holding(s, buyer), nil)
}

func TestErasureTouchesNobodyElse(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	other := viaLink(s.NewSale(scenario.Yolfi()), "link_unknown", "User-1")
	other.Email = "joann@example.com"
	paid := s.Confirmation(other).Body
	unreadable := s.Play(s.Confirmation(other), s.Signed(other.Via, paid[:len(paid)-1]))
	order := s.Sell(scenario.Yolfi())
	scenario.Post[wire.Order](s, order.Path()+"/fulfill", wire.Note{Note: "joann@example.com and o'ann@example.com asked"})

	for _, customer := range []string{"ann@example.com", "joann@example.co", "id", "USD", "49.00", "confirmed", "link_unknown", "user-1", "User", order.ID} {
		scenario.Want(s, "items changed by erasing "+customer, erase(s, customer).Items, 0)
	}
	scenario.Want(s, "the body", scenario.Get[wire.Body](s, "/v1/events/"+unreadable.ID+"/body").Base64, paid[:len(paid)-1])
	scenario.Want(s, "items with the other address", holding(s, other.Email), []store.Kind{ledger.KindBody, ledger.KindOrder, ledger.KindPayment})

	erase(s, "o'ann@example.com")
	scenario.Want(s, "items with the address that has an apostrophe", holding(s, "o'ann"), nil)
}

func awaitErasures(s *scenario.Shop) {
	s.Helper()
	scenario.Until(s, "the erasures to finish", func() (wire.Status, bool) {
		status := scenario.Get[wire.Status](s, "/v1/status")
		return status, status.PendingErasures == 0
	})
}

func TestErasureFinishesByItself(t *testing.T) {
	t.Parallel()
	queries := func(c scenario.Call) bool {
		return c.Function == template.API && c.Operation == "Query" && c.Mentions("owner_key")
	}
	for name, hinder := range map[string]func(scenario.Call) scenario.Fate{
		"when the index lags":      func(c scenario.Call) scenario.Fate { return fateIf(queries(c), scenario.Swallow) },
		"when the request is lost": func(c scenario.Call) scenario.Fate { return fateIf(queries(c), scenario.KillBefore) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := alone(t, local.Options{Mode: event.Live})
			sale := productSale(s, "user-9")
			s.Tap(hinder)
			_, err := try(s, s.APIKey, "POST /v1/customers/"+sale.Customer+"/erase", "")
			scenario.Must(s, err)
			awaitErasures(s)
			scenario.Want(s, "items with the address", holding(s, buyer), nil)
		})
	}
}

func TestErasureWaitsForEarlierEventsAndSparesLaterPurchases(t *testing.T) {
	t.Parallel()
	s := alone(t, local.Options{Mode: event.Live})
	earlier := viaLink(s.NewSale(scenario.Yolfi()), "link_1", "")
	earlier.Email = buyer
	putProduct(s, earlier, s.Destination(ledger.Manual).Grant())
	release := s.Tap(func(c scenario.Call) scenario.Fate {
		return fateIf(c.Function == template.Consumer && c.Mentions("event#"), scenario.Fail)
	})
	receipt := s.Send(s.Confirmation(earlier), http.StatusOK)
	waits := s.Once(scenario.Pass, func(c scenario.Call) bool { return c.Function == template.Consumer && c.Writes("erasure#") })
	erase(s, buyer)
	scenario.Await(s, "the erasure to look for pending events", waits)
	later := earlier.Again()
	s.Send(s.Confirmation(later), http.StatusOK)
	release()
	s.Processed(receipt)
	awaitErasures(s)

	earlier.ID = s.Reach(earlier, ledger.Accepted).Order
	later.ID = s.Reach(later, ledger.Accepted).Order
	scenario.Want(s, "the addresses on the two orders", []string{s.Order(earlier).Email, s.Order(later).Email}, []string{"", buyer})
	scenario.Want(s, "the credits", scenario.Get[wire.Customer](s, "/v1/customers/"+strings.ToLower(buyer)).Credits, 2*scenario.Credits)
}

func TestErasureReadsNoBodyOfAnybodyElses(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	sale := productSale(s, "")
	s.Play(s.Signed(sale.Via, []byte(`{"from":"someone.else@example.com"}`)))
	reads := watch(s, func(c scenario.Call) bool { return c.Operation == "BatchGetItem" })
	scenario.Want(s, "orders erased", erase(s, sale.Customer).Orders, 1)
	scenario.Want(s, "reads of bodies", reads("body#"), nil)
}

func TestAPseudonymReachesNobody(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	kept, gone := s.Sell(scenario.Yolfi()), productSale(s, "")
	s.Pay(kept)
	erase(s, gone.Customer)
	for _, victim := range []scenario.Sale{kept, gone} {
		pseudonym := "erased-" + event.Digest(victim.Customer)
		path := "/v1/customers/" + pseudonym
		expect(s, http.StatusNotFound, s.APIKey, "GET "+path, "")
		expect(s, http.StatusNotFound, s.APIKey, "POST "+path+"/debits", `{"amount":1}`, "Idempotency-Key", "1")
		scenario.Want(s, "its orders", len(scenario.Get[wire.Page[wire.OrderSummary]](s, "/v1/orders?customer="+pseudonym).Items), 0)
		scenario.Want(s, "what search finds", len(scenario.Get[wire.Findings](s, "/v1/search?q="+pseudonym).Orders), 0)
		scenario.Want(s, "orders erased", erase(s, pseudonym).Orders, 0)

		registered := s.NewSale(scenario.Yolfi())
		registered.Customer = pseudonym
		s.Pay(s.Register(registered))
		productSale(s, pseudonym)
		scenario.Want(s, "its own credits", scenario.Get[wire.Customer](s, path).Credits, 2*scenario.Credits)
		s.Expect(victim, scenario.Fulfilled())
	}
}

func TestErasureFindsABodyByTheFieldsThatItsEndpointReads(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	custom := scenario.Coinvay()
	custom.Fields.Link = "via"
	custom.Fields.Named = "acct"
	e := s.Play(s.Signed(newEndpoint(s, custom), []byte(`{"via":"link_1","acct":"u9","name":"Zelda"}`)))
	scenario.Want(s, "the event", e.Status, ledger.EventReview)
	erase(s, "u9")
	scenario.Want(s, "items with the name", holding(s, "Zelda"), nil)
}
