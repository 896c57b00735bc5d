package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

func bought(s *scenario.Shop) scenario.Sale {
	s.Helper()
	sale := s.Sell(scenario.Yolfi())
	s.Pay(sale)
	return sale
}

func debit(s *scenario.Shop, customer, key string, amount int) (answer, error) {
	return try(s, s.APIKey, "POST /v1/customers/"+customer+"/debits", fmt.Sprintf(`{"amount":%d}`, amount), "Idempotency-Key", key)
}

func credits(s *scenario.Shop, sale scenario.Sale) int64 {
	s.Helper()
	return scenario.Get[wire.Customer](s, "/v1/customers/"+sale.Customer).Credits
}

func TestConcurrentDebitsNeverGoBelowZero(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := bought(s)
	answers := scenario.AtOnce(s, 8, func(int) (answer, error) { return debit(s, sale.Customer, scenario.ID(""), 30) })
	scenario.Want(s, "the answers", codes(answers), map[int]int{http.StatusOK: 3, http.StatusConflict: 5})
	scenario.Want(s, "credits", credits(s, sale), 10)
}

func TestADebitIsSpentOncePerKey(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale, other := bought(s), bought(s)
	answers := scenario.AtOnce(s, 6, func(int) (answer, error) { return debit(s, sale.Customer, "job-1", 60) })
	for _, a := range answers {
		scenario.Want(s, "a repeat's answer", a.Body, answers[0].Body)
	}
	path := "POST /v1/customers/" + sale.Customer + "/debits"
	expect(s, http.StatusConflict, s.APIKey, path, `{"amount":1}`, "Idempotency-Key", "job-1")
	scenario.Want(s, "credits", credits(s, sale), 40)
	expect(s, http.StatusOK, s.APIKey, "POST /v1/customers/"+other.Customer+"/debits", `{"amount":100}`, "Idempotency-Key", "job-1")
	scenario.Want(s, "another customer's credits", credits(s, other), 0)
	expect(s, http.StatusNotFound, s.APIKey, "POST /v1/customers/nobody/debits", `{"amount":1}`, "Idempotency-Key", "job-1")
}

func TestADebitWhoseCommitLostItsReplyIsSpentOnce(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale, note := bought(s), scenario.ID("note-")
	lost := s.Once(scenario.LoseReply, func(c scenario.Call) bool { return c.Writes(note) })
	expect(s, http.StatusOK, s.APIKey, "POST /v1/customers/"+sale.Customer+"/debits", `{"amount":60,"note":"`+note+`"}`, "Idempotency-Key", "job-1")
	scenario.Await(s, "the loss", lost)
	scenario.Want(s, "credits", credits(s, sale), 40)
}

func TestACustomerHasTheUnionOfTheirOrders(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	first, second := s.Sell(scenario.Yolfi()), s.NewSale(scenario.Coinvay())
	second.Customer = first.Customer
	s.Register(second)
	path := "/v1/customers/" + first.Customer
	expect(s, http.StatusNotFound, s.APIKey, "GET "+path, "")
	s.Pay(first)
	s.Pay(second)
	holdings := func() wire.Customer {
		c := scenario.Get[wire.Customer](s, path)
		c.Version = ""
		return c
	}
	with := func(credits int64, entitlements ...wire.Entitlement) wire.Customer {
		return wire.Customer{ID: first.Customer, Credits: credits, Balances: []wire.Balance{{Amount: credits}}, Entitlements: append([]wire.Entitlement{}, entitlements...)}
	}
	scenario.Want(s, "the customer", holdings(), with(200, wire.Entitlement{Name: "course", Quantity: 2}))
	expect(s, http.StatusOK, s.APIKey, "POST "+path+"/debits", `{"amount":150}`, "Idempotency-Key", "job-1")
	operate(s, first, "revoke")
	scenario.Want(s, "after one revocation", holdings(), with(-50, wire.Entitlement{Name: "course", Quantity: 1}))
	operate(s, second, "revoke")
	scenario.Want(s, "after both", holdings(), with(-150))
}

func TestAnyoneCanVerifyALicense(t *testing.T) {
	t.Parallel()
	s := onTest(t)
	sale := bought(s)
	key := s.Order(sale).Grants[0].Key
	verify := func(key string) string {
		return expect(s, http.StatusOK, "", "POST /v1/licenses/verify", `{"key":"`+key+`"}`).text("{valid,reason,product,quantity}")
	}
	const valid = `{"valid":true,"product":"pro","quantity":1}`
	scenario.Want(s, "the key", verify(key), valid)
	scenario.Want(s, "the key as typed", verify(" "+strings.ToLower(key)+" "), valid)
	scenario.Want(s, "a made-up key", verify(key+"X"), `{"valid":false,"reason":"unknown_key"}`)
	scenario.Want(s, "another order has the same key", s.Order(bought(s)).Grants[0].Key == key, false)
	operate(s, sale, "revoke")
	scenario.Want(s, "the revoked key", verify(key), `{"valid":false,"reason":"revoked","product":"pro"}`)
	operate(s, sale, "fulfill")
	scenario.Want(s, "the restored key", verify(key), valid)
}
