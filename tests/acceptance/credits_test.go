package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/local/scenario"
)

// account is a new customer, as a backend with some key uses them.
type account struct {
	*scenario.Shop
	id, key, keyName string
}

// withEachKey runs a test with the root key and with a named one, which is read together with the customer.
func withEachKey(t *testing.T, test func(a account)) {
	t.Helper()
	t.Run("root", func(t *testing.T) {
		t.Parallel()
		s := onTest(t)
		test(account{s, scenario.ID("user-"), s.APIKey, "root"})
	})
	t.Run("named", func(t *testing.T) {
		t.Parallel()
		s := onTest(t)
		key := newKey(s, access.Backend)
		test(account{s, scenario.ID("user-"), key.Key, key.Name})
	})
}

func (a account) path() string { return "/v1/customers/" + a.id }

func (a account) get(code int, rest string) answer {
	a.Helper()
	return expect(a.Shop, code, a.key, "GET "+a.path()+rest, "")
}

// put registers an order of the customer's, with some members of JSON.
func (a account) put(code int, order, members string) answer {
	a.Helper()
	return expect(a.Shop, code, a.key, "PUT /v1/orders/"+order, `{"customer":"`+a.id+`",`+members+`}`)
}

// give fulfills a free order with some grants, and returns its id.
func (a account) give(grants string) string {
	a.Helper()
	return a.put(http.StatusOK, scenario.ID("gift-"), `"free":true,"grants":[`+grants+`]`).text("id")
}

func (a account) debit(code int, key, body string) answer {
	a.Helper()
	return expect(a.Shop, code, a.key, "POST "+a.path()+"/debits", body, "Idempotency-Key", key)
}

func (a account) refund(code int, key, body string) answer {
	a.Helper()
	return expect(a.Shop, code, a.key, "POST "+a.path()+"/debits/"+url.PathEscape(key)+"/refund", body)
}

func (a account) wantCredits(want int64) {
	a.Helper()
	scenario.Want(a, "credits", a.get(http.StatusOK, "").text("credits"), fmt.Sprint(want))
}

// wantFields checks the fields of an answer that a path selects.
func (a account) wantFields(got answer, path, want string) {
	a.Helper()
	scenario.Want(a, path, got.text(path), want)
}

const (
	hundredCredits = `{"type":"credits","amount":100}`
	proAccess      = `{"type":"entitlement","name":"pro"}`
)

func TestACheckAndARefusedDebitGiveTheSameReason(t *testing.T) {
	t.Parallel()
	withEachKey(t, func(a account) {
		a.get(http.StatusNotFound, "")
		a.wantFields(a.get(http.StatusOK, "/history"), "items", `[]`)
		a.wantFields(a.get(http.StatusOK, "/check?credits=1"), "[allowed,reason,credits]", `[false,"insufficient_credits",0]`)
		a.wantFields(a.get(http.StatusOK, "/check?entitlement=pro"), "[allowed,reason,credits]", `[false,"missing_entitlement",0]`)
		a.wantFields(a.debit(http.StatusNotFound, "job", `{"amount":1}`), "reason", "insufficient_credits")
		a.wantFields(a.debit(http.StatusNotFound, "job", `{"amount":1,"requires":"pro"}`), "reason", "missing_entitlement")
		a.get(http.StatusNotFound, "")

		a.give(hundredCredits + "," + proAccess)
		for _, x := range []struct {
			entitlement string
			credits     int
			reason      string
		}{{"pro", 101, "insufficient_credits"}, {"team", 1, "missing_entitlement"}, {"team", 101, "missing_entitlement"}} {
			check := a.get(http.StatusOK, fmt.Sprintf("/check?entitlement=%s&credits=%d", x.entitlement, x.credits))
			a.wantFields(check, "[allowed,reason,credits]", `[false,"`+x.reason+`",100]`)
			a.wantFields(a.debit(http.StatusConflict, "job", fmt.Sprintf(`{"amount":%d,"requires":%q}`, x.credits, x.entitlement)), "reason", x.reason)
		}
		a.wantFields(a.get(http.StatusOK, "/check?entitlement=pro&credits=100"), "[allowed,reason,credits]", `[true,100]`)
		a.wantFields(a.debit(http.StatusOK, "job", `{"amount":100,"requires":"pro"}`), "[kind,amount,credits,by]", `["debit",-100,0,"`+a.keyName+`"]`)
		a.wantFields(a.debit(http.StatusConflict, "job", `{"amount":99}`), "reason", "")
		a.wantFields(a.get(http.StatusOK, "/check?entitlement=pro"), "[allowed,credits]", `[true,0]`)
	})
}

func TestDebitsSpendWhatLapsesSoonestAndARefundKeepsItsExpiry(t *testing.T) {
	t.Parallel()
	withEachKey(t, func(a account) {
		began := time.Now().Truncate(time.Second)
		order := a.give(hundredCredits + `,{"type":"credits","amount":30,"expires_days":30},{"type":"credits","amount":7,"expires_days":7}`)
		before := a.get(http.StatusOK, "")
		a.wantFields(before, "[credits,balances.#.amount,balances.2]", `[137,[7,30,100],{"amount":100}]`)
		expiry := scenario.Get[wire.Customer](a.Shop, a.path()).Balances[0].ExpiresAt
		scenario.Want(a, "the days that the first balance lasts", int(expiry.Sub(began).Hours()/24), 7)

		whole := a.debit(http.StatusOK, "whole", `{"amount":40}`)
		a.wantFields(a.get(http.StatusOK, ""), "balances", `[{"amount":97}]`)
		refund := a.refund(http.StatusOK, "whole", "")
		a.wantFields(refund, "[kind,amount,credits,debit_at]", `["refund",40,137,"`+whole.text("at")+`"]`)
		scenario.Want(a, "the repeated refund", a.refund(http.StatusOK, "whole", `{"amount":40}`).Body, refund.Body)
		scenario.Want(a, "the repeated debit", a.debit(http.StatusOK, "whole", `{"amount":40}`).Body, whole.Body)
		a.wantFields(a.get(http.StatusOK, ""), "[credits,balances]", before.text("[credits,balances]"))

		a.debit(http.StatusOK, "part", `{"amount":10}`)
		a.refund(http.StatusOK, "part", `{"amount":4}`)
		a.refund(http.StatusConflict, "part", `{"amount":6}`)
		a.refund(http.StatusConflict, "part", "")
		a.wantFields(a.get(http.StatusOK, ""), "balances.#.amount", `[1,30,100]`)

		scenario.Post[wire.Order](a.Shop, "/v1/orders/"+order+"/revoke", wire.Note{Note: "abuse"})
		a.wantFields(a.get(http.StatusOK, "/history?oldest_first=true"), "[items.#.kind,items.#.amount,items.#.credits]",
			`[["grant","debit","refund","debit","refund","take_back"],[137,-40,40,-10,4,-137],[137,97,137,127,131,-6]]`)
		a.wantFields(a.get(http.StatusOK, "/adjustments"), "items.#.amount", `[4,-10,40,-40]`)
		a.wantCredits(-6)
	})
}

func TestRefundsAtOnceReturnADebitOnce(t *testing.T) {
	t.Parallel()
	withEachKey(t, func(a account) {
		a.give(hundredCredits)
		a.debit(http.StatusOK, "job", `{"amount":60}`)
		answers := scenario.AtOnce(a, 6, func(int) (answer, error) { return try(a.Shop, a.key, "POST "+a.path()+"/debits/job/refund", "") })
		scenario.Want(a, "the answers", codes(answers), map[int]int{http.StatusOK: 6})
		a.wantCredits(100)
	})
}

func TestBadAmountsAndKeysAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	withEachKey(t, func(a account) {
		a.give(hundredCredits)
		a.debit(http.StatusOK, "job", `{"amount":10}`)
		state := func() string { return a.get(http.StatusOK, "").Body + a.get(http.StatusOK, "/history").Body }
		before := state()
		const invalid = http.StatusUnprocessableEntity
		for _, amount := range []string{"0", "-1", "1.5", `"1"`, "true", "[1]", "1000000000001", "9223372036854775808", "-9223372036854775808", "1e400"} {
			for _, route := range []string{"/debits", "/debits/job/refund"} {
				got, err := try(a.Shop, a.key, "POST "+a.path()+route, `{"amount":`+amount+`}`, "Idempotency-Key", "new")
				scenario.Must(a, err)
				if got.Code != invalid && got.Code != http.StatusBadRequest {
					a.Fatalf("%s with the amount %s: %d %s", route, amount, got.Code, got.Body)
				}
			}
		}
		for _, body := range []string{`{}`, `{"amount":null}`, `{"amount":1,"requires":""}`, `{"amount":1,"requires":null}`, `{"amount":1,"requires":"a b"}`, `{"amount":1,"require":"pro"}`} {
			a.debit(invalid, "new", body)
		}
		for _, body := range []string{`{"amount":11}`, `{"amount":null}`, `{"credits":1}`, `{"note":"` + strings.Repeat("x", 501) + `"}`} {
			a.refund(invalid, "job", body)
		}
		for _, key := range []string{strings.Repeat("k", 256), "a\tb"} {
			a.debit(invalid, key, `{"amount":1}`)
			a.refund(invalid, key, "")
		}
		a.debit(invalid, "", `{"amount":1}`)
		a.refund(http.StatusNotFound, "another-job", "")
		for _, rest := range []string{"-/refund?key=", "-/refund?key=job&key=job", "job/refund?key=job", "-/refund?key=job;1", "/refund"} {
			expect(a.Shop, invalid, a.key, "POST "+a.path()+"/debits/"+rest, "")
		}
		for _, query := range []string{
			"", "credits=", "entitlement=", "entitlement=&credits=1", "credits=-1", "credits=1.5", "credits=ten", "credits=1000000000001",
			"credits=1&credits=1000", "credit=1", "entitlement=a%20b", "credits=1&entitlement=%zz", "credits=1&entitlement=a;b",
		} {
			a.get(invalid, "/check?"+query)
		}
		scenario.Want(a, "the customer and their history", state(), before)
	})
}

func TestADebitCanBeRefundedWhateverItsKey(t *testing.T) {
	t.Parallel()
	withEachKey(t, func(a account) {
		a.give(`{"type":"credits","amount":1000}`)
		keys := []string{
			"a", "a/b", "/a", "a/", "a//b", "/", "a/../b", "a/refund", "100%", "a%2Fb", "a%3Fb", "a#b", ".", "..", "...", "-", "a b+c&d=é", strings.Repeat("/", 255),
			"a?b", "?", "a/refund?b",
		}
		// Each debit has an amount of its own, so a refund shows which one it found.
		for i, key := range keys {
			a.debit(http.StatusOK, key, fmt.Sprintf(`{"amount":%d}`, i+1))
		}
		for i, key := range keys {
			byQuery := expect(a.Shop, http.StatusOK, a.key, "POST "+a.path()+"/debits/-/refund?key="+url.QueryEscape(key), "")
			a.wantFields(byQuery, "amount", fmt.Sprint(i+1))
			if !strings.Contains(key, "?") {
				scenario.Want(a, "the refund of "+key+" by its path", a.refund(http.StatusOK, key, "").Body, byQuery.Body)
			}
		}
		a.wantCredits(1000)
	})
}

func TestErasureBlanksARefundsNote(t *testing.T) {
	t.Parallel()
	s := unswept(t)
	own, other := account{s, "user-9", s.APIKey, "root"}, account{s, "user-10", s.APIKey, "root"}
	for a, note := range map[account]string{own: "called from Elm Street", other: "shared with " + buyer} {
		a.give(hundredCredits)
		a.debit(http.StatusOK, "job", `{"amount":10}`)
		a.wantFields(a.refund(http.StatusOK, "job", `{"note":"`+note+`"}`), "note", note)
	}
	erase(s, own.id)
	scenario.Want(t, "items with the customer's own note", holding(s, "Elm Street"), nil)
	wantText(s, other.get(http.StatusOK, "/history").Body, buyer)
	erase(s, buyer)
	scenario.Want(t, "items with the address", holding(s, buyer), nil)
	for _, a := range []account{own, other} {
		a.wantFields(a.refund(http.StatusOK, "job", ""), "[amount,credits]", `[10,100]`)
		a.wantCredits(100)
	}
}

func TestAFreeOrderIsFulfilledAtOnceAndOnlyOnce(t *testing.T) {
	t.Parallel()
	withEachKey(t, func(a account) {
		const grants = `"grants":[` + hundredCredits + `]`
		const monthly = `"subscription":{"interval":"month"},"grants":[{"type":"credits","amount":100,"expires":"period"},` + proAccess + `]`
		for i, x := range []struct{ members, shown string }{
			{grants, `["fulfilled",true,"0",""]`},
			{grants + `,"amount":"49.00","currency":"USD"`, `["fulfilled",true,"49.00","USD"]`},
			{monthly, `["fulfilled",true,"0","","active"]`},
			{monthly + `,"amount":"9.00","currency":"EUR"`, `["fulfilled",true,"9.00","EUR","active"]`},
		} {
			id, body := scenario.ID("gift-"), `{"customer":"`+a.id+`","free":true,`+x.members+`}`
			for _, got := range scenario.AtOnce(a, 3, func(int) (answer, error) { return try(a.Shop, a.key, "PUT /v1/orders/"+id, body) }) {
				a.wantFields(got, "[status,free,amount,currency,subscription.state]", x.shown)
			}
			a.put(http.StatusOK, id, `"free":true,`+x.members)
			a.wantCredits(int64(100 * (i + 1)))
		}
		c := scenario.Get[wire.Customer](a.Shop, a.path())
		scenario.Want(a, "the expiry of a free period's credits", c.Balances[len(c.Balances)-2].ExpiresAt, c.Entitlements[0].Until)

		const priced = `"amount":"49.00","currency":"USD",` + grants
		free, open := scenario.ID("gift-"), scenario.ID("order-")
		a.put(http.StatusOK, free, `"free":true,`+priced)
		a.put(http.StatusConflict, free, priced)
		a.wantFields(a.put(http.StatusOK, open, priced), "status", string(ledger.Open))
		a.put(http.StatusConflict, open, `"free":true,`+priced)
		scenario.Post[wire.Order](a.Shop, "/v1/orders/"+free+"/revoke", wire.Note{Note: "abuse"})
		a.wantFields(a.put(http.StatusOK, free, `"free":true,`+priced), "status", string(ledger.Revoked))
		for _, members := range []string{
			grants, `"free":false,` + grants, `"free":true,"grants":[]`, `"free":true,"amount":"5",` + grants, `"free":true,"currency":"USD",` + grants,
			`"free":true,"paid_through":"2199-01-01T00:00:00Z",` + monthly,
		} {
			a.put(http.StatusUnprocessableEntity, scenario.ID("gift-"), members)
		}
		expect(a.Shop, http.StatusForbidden, newKey(a.Shop, access.Support).Key, "PUT /v1/orders/"+scenario.ID("gift-"), `{"customer":"`+a.id+`","free":true,`+grants+`}`)
		a.wantCredits(400)
	})
}
