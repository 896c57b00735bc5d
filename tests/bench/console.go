package main

import (
	"net/http"
	"net/url"
	"strings"
)

// pages are the console's, each with a way to get the id in its address.
var pages = []struct {
	address string
	example example
}{
	{"/console/", fixed("", "")},
	{"/console/search?q=nobody%40example.com", fixed("", "")},
	{"/console/orders", fixed("", "")},
	{"/console/orders?status=open", fixed("", "")},
	{"/console/orders/{id}", with(shippedOrder, "")},
	{"/console/customers/{id}", fixed(regular, "")},
	{"/console/reviews", fixed("", "")},
	{"/console/reviews/{id}", with((*stock).review, "")},
	{"/console/payments", fixed("", "")},
	{"/console/payments?state=unfulfilled", fixed("", "")},
	{"/console/deliveries", fixed("", "")},
	{"/console/payment?endpoint=stripe&id={id}", with(func(s *stock) string { return s.paid().Payment }, "")},
	{"/console/events", fixed("", "")},
	{"/console/events/{id}", with((*stock).unreadable, "")},
	{"/console/sign-in", fixed("", "")},
}

// signIn returns the header of a console session.
func (s *stock) signIn() map[string]string {
	form := map[string]string{"content-type": "application/x-www-form-urlencoded", "sec-fetch-site": "same-origin"}
	event := gatewayEvent(http.MethodPost, "/console/sign-in", form, []byte(url.Values{"key": {s.cloud.APIKey}}.Encode()))
	cookie, _, _ := strings.Cut(s.api.serve(event, http.StatusSeeOther).Cookies[0], ";")
	return map[string]string{"cookie": cookie}
}

func (b *bench) console() []table { return []table{b.survey("Page", 5, pageProbes())} }

func pageProbes() []probe {
	var probes []probe
	for _, page := range pages {
		probes = append(probes, probe{name: "`" + page.address + "`", prepare: func(s *stock) func() {
			id, _ := page.example(s)
			event := gatewayEvent(http.MethodGet, strings.Replace(page.address, "{id}", id, 1), s.signIn(), nil)
			return func() { s.api.serve(event, http.StatusOK) }
		}})
	}
	return probes
}
