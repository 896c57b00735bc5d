package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/local"
)

func TestAListIsNarrowedToWholeDaysInUTC(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	midnight := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -5)
	for id, at := range map[string]time.Time{
		"pi_before": midnight.Add(-time.Second), "pi_first": midnight, "pi_last": midnight.Add(24*time.Hour - time.Second), "pi_after": midnight.Add(24 * time.Hour),
	} {
		must(client.Post[wire.Payment](t.Context(), s.api, "/v1/payments", wire.PolledPayment{Endpoint: "stripe", ID: id, Price: price, PaidAt: at}))(t)
	}
	s.register("1001", "user-9", credits)
	v, day := s.visitor(s.APIKey), midnight.Format(time.DateOnly)
	for query, want := range map[string]string{
		"from=" + day + "&to=" + day: "pi_last pi_first", "from=" + day + "&to=": "pi_after pi_last pi_first", "to=" + day: "pi_last pi_first pi_before",
	} {
		var shown []string
		for _, row := range regexp.MustCompile(`>(pi_\w+)</a>`).FindAllStringSubmatch(v.get("/console/payments?"+query).is(http.StatusOK, `value="`+day).html, -1) {
			shown = append(shown, row[1])
		}
		equal(t, "the payments of "+query, strings.Join(shown, " "), want)
	}
	v.get("/console/orders?from="+day).is(http.StatusOK, ">1001<")
	for _, list := range []string{"orders", "reviews", "payments", "events"} {
		v.get("/console/"+list+"?to=2020-01-01").is(http.StatusOK, "Nothing matches", ">Clear<")
	}
}

func TestABadDayIsExplainedBesideItsField(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	v := s.visitor(s.APIKey)
	for query, want := range map[string][2]string{
		"from=01/02/2027": {"from", "first day must be a date"}, "to=2027-02-30": {"to", "last day must be a date"},
		"to=1969-12-31": {"to", "in the years 2000"}, "from=2027-01-02&to=2027-01-01": {"to", "last day is before the first"},
	} {
		p := v.get("/console/orders?"+query).is(http.StatusUnprocessableEntity, "<h1>Orders", want[1]).lacks("No orders yet")
		equal(t, "the field at fault in "+query, p.find(`name="(\w+)" value="[^"]*" aria-invalid`), want[0])
	}
}

func TestPreviousRetracesThePagesAndARecordLeadsBackToItsPage(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	for i := range 51 {
		s.register(fmt.Sprint("ord-", i), "user-9", credits)
	}
	v := s.visitor(s.APIKey)
	for _, list := range []string{"/console/orders?from=2020-01-01&status=open", "/console/customers/user-9"} {
		first := v.get(list).is(http.StatusOK).lacks("Previous page")
		second := v.get(first.href("Next page"))
		third := v.get(second.href("Next page")).is(http.StatusOK, ">ord-0<").lacks("Next page")
		equal(t, "the page before the third", third.href("Previous page"), second.address)
		equal(t, "the page before the second", second.href("Previous page"), list)
	}
	second := v.get("/console/orders?status=open").href("Next page")
	for referer, want := range map[string]string{s.URL + second: second, "": "/console/orders", s.URL + "/console/payments?state=review": "/console/orders"} {
		v.request(http.MethodGet, "/console/orders/ord-20", nil, http.Header{"Referer": {referer}}).is(http.StatusOK, `class="back" href="`+want+`">Orders`)
	}

	// Far down a list, the address stays within what the gateway takes.
	cursor := must(url.Parse(second))(t).Query().Get("cursor")
	next := v.get("/console/orders?cursor=" + strings.Repeat(cursor, 200)).href("Next page")
	if len(next) > 2100 {
		t.Errorf("the next page's address has %d bytes", len(next))
	}
	v.get(next).is(http.StatusOK, ">ord-0<", "Previous page")
}

func TestAnErrorPageHasAHumanHeading(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	v := s.visitor(s.APIKey)
	v.get("/console/orders/none").is(http.StatusNotFound, "<h1>We could not find that", `class="back"`)
	v.get("/console/orders/a%20b").is(http.StatusUnprocessableEntity, "<h1>Something is wrong with this address")
	v.get("/console/orders?cursor=!").is(http.StatusUnprocessableEntity, "<h1>Something is wrong with this address")
	v.post("/console/orders/1", url.Values{"note": {strings.Repeat("x", 70<<10)}}).is(http.StatusRequestEntityTooLarge, "<h1>Nothing was done")
	v.request(http.MethodPost, "/console/sign-out", nil, http.Header{"Sec-Fetch-Site": {"cross-site"}}).is(http.StatusForbidden, "<h1>That is not allowed")
}
