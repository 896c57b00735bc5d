package console

import (
	"net/url"
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
)

const (
	pageSize = 25
	// maxTrail bounds a trail, in bytes. The gateway takes 10 KB for an address and its headers, and Referer repeats the address.
	maxTrail = 2000
	// trailSeparator is in no cursor, and needs no escape in a query.
	trailSeparator = "~"
)

// paged is a page of a list, with the addresses of the first, the previous and the next page where there are such.
type paged[T any] struct {
	Items                 []T
	First, Previous, Next string
}

// trail is the cursors of the pages that led to one, with its own last. A cursor leads only forward, so the way back
// travels in the address. The first page's cursor is empty, and a long trail has lost its start.
type trail []string

func (req *request) trail(parameter string) trail {
	return strings.Split(req.query(parameter), trailSeparator)
}

func (t trail) cursor() string { return t[len(t)-1] }

func (t trail) String() string { return strings.Join(t, trailSeparator) }

// followedBy returns the trail of the page with a cursor that comes next.
func (t trail) followedBy(cursor string) trail {
	next := append(slices.Clone(t), cursor)
	for len(next) > 2 && len(next.String()) > maxTrail {
		next = next[1:]
	}
	return next
}

// window is the page that a query parameter's trail selects.
func (req *request) window(parameter string) wire.Window {
	return wire.Window{Cursor: req.trail(parameter).cursor(), Limit: pageSize}
}

func pageOf[T any](req *request, parameter string, page wire.Page[T]) paged[T] {
	view := paged[T]{Items: page.Items}
	here := req.trail(parameter)
	if here.cursor() != "" {
		view.First = req.addressWith(parameter, "")
	}
	if len(here) > 1 {
		view.Previous = req.addressWith(parameter, here[:len(here)-1].String())
	}
	if page.Next != "" {
		view.Next = req.addressWith(parameter, here.followedBy(page.Next).String())
	}
	return view
}

// addressWith is the request's address with one query parameter changed. An empty value removes it.
func (req *request) addressWith(parameter, value string) string {
	query := req.r.URL.Query()
	query.Del(parameter)
	if value != "" {
		query.Set(parameter, value)
	}
	return (&url.URL{Path: req.r.URL.Path, RawQuery: query.Encode()}).String()
}

// at makes the pages open at the element with an id, for a list that is far down its page.
func (p paged[T]) at(id string) paged[T] {
	for _, address := range []*string{&p.First, &p.Previous, &p.Next} {
		if *address != "" {
			*address += "#" + id
		}
	}
	return p
}

// wayBack is the link from a record's page to its list.
type wayBack struct{ Label, Address string }

// wayBack returns nil unless the request is for a record. If the record was opened from its list, the link keeps that list's filters and page.
func (req *request) wayBack() *wayBack {
	list, _, isRecord := strings.Cut(strings.TrimPrefix(req.r.URL.Path, home), "/")
	switch {
	case list == "payment":
		list = "payments"
	case list == "customers":
		list = "orders"
	case !isRecord || !slices.Contains([]string{"orders", "reviews", "events", "products"}, list):
		return nil
	}
	back := &wayBack{Label: words(list), Address: home + list}
	if from := consoleAddress(req.r.Referer()); strings.HasPrefix(from, back.Address+"?") {
		back.Address = from
	}
	return back
}
