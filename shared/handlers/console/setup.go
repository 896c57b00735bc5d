package console

import (
	"net/url"
	"time"

	"github.com/paidonce/paidonce/shared/app/wire"
)

// This file has the pages of what an admin sets up with the CLI. They only read, and show no secret.

func listProducts(req *request) error {
	page, err := req.service.Products(req.r.Context(), req.window("cursor"))
	if err != nil {
		return err
	}
	return render(req, "products", "Products", pageOf(req, "cursor", page))
}

func showProduct(req *request) error {
	product, err := req.service.Product(req.r.Context(), req.r.PathValue("id"))
	if err != nil {
		return err
	}
	return render(req, "product", "Product "+product.Name, product)
}

func listEndpoints(req *request) error {
	page, err := req.service.Diagnose(req.r.Context())
	if err != nil {
		return err
	}
	return render(req, "endpoints", "Endpoints", page.Items)
}

// destinationCard is a destination as its page shows it.
type destinationCard struct{ wire.Destination }

func listDestinations(req *request) error {
	page, err := req.service.Destinations(req.r.Context())
	if err != nil {
		return err
	}
	var cards []destinationCard
	for _, d := range page.Items {
		cards = append(cards, destinationCard{d})
	}
	return render(req, "destinations", "Destinations", cards)
}

// Host is all that is shown of the destination's URL, whose path or query may hold a token.
func (c destinationCard) Host() string {
	u, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	return u.Host
}

// RetriesFor is empty for a destination that has the default.
func (c destinationCard) RetriesFor() string {
	switch span := time.Duration(c.RetrySeconds) * time.Second; {
	case span == 0:
		return ""
	case span%time.Hour == 0:
		return count(int(span.Hours()), "hour")
	case span%time.Minute == 0:
		return count(int(span.Minutes()), "minute")
	default:
		return count(c.RetrySeconds, "second")
	}
}
