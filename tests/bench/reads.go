package main

import "slices"

// shownReads are the usual pages and lists, and the costliest.
var shownReads = []string{
	"/console/", "/console/orders/{id}", "/console/payments", "GET /v1/status", "GET /v1/search?q=" + regular,
	"GET /v1/orders", "GET /v1/orders?status=open", "GET /v1/payments", "GET /v1/reviews", "GET /v1/events", "GET /v1/events?endpoint=spare",
}

// reads is the part of the routes and the pages that the document shows.
func (b *bench) reads() []table {
	all := slices.Concat(pageProbes(), b.stocks()[0].routeProbes())
	var shown []probe
	for _, name := range shownReads {
		i := slices.IndexFunc(all, func(p probe) bool { return p.name == "`"+name+"`" })
		expect(i >= 0, "nothing measures %s", name)
		shown = append(shown, all[i])
	}
	return []table{b.survey("Page or route", 5, shown)}
}
