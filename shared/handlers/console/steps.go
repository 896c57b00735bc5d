package console

import (
	"slices"
	"strings"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// step is one thing to do on the way to a stack's first sale.
type step struct {
	Title    string
	Done     bool
	Commands []command
}

// command is a line for a terminal, after a sentence about it.
type command struct{ Help, Line string }

// newStack is what a stack has before its second sale.
type newStack struct {
	wire.Identity
	url       string
	endpoints []wire.Diagnosis
	products  []wire.Product
	orders    []wire.OrderSummary
}

// firstSteps returns none for a stack that is past its first sale, as its latest orders show.
func firstSteps(req *request, endpoints []wire.Diagnosis, latest wire.Page[wire.OrderSummary]) ([]step, error) {
	s := newStack{Identity: req.service.Identity(), url: req.service.Origin(), endpoints: endpoints, orders: latest.Items}
	if latest.Next != "" || s.sales() > 1 {
		return nil, nil
	}
	products, err := req.service.Products(req.r.Context(), wire.Window{Limit: 1})
	s.products = products.Items
	return []step{s.connect(), s.offer(), s.sell()}, err
}

func (s newStack) sales() (n int) {
	for _, o := range s.orders {
		if o.Status == ledger.Fulfilled || o.Status == ledger.Revoked {
			n++
		}
	}
	return n
}

// endpoint is the one that the commands name: the stack's first, or the one that the first step would make.
func (s newStack) endpoint() wire.Endpoint {
	if len(s.endpoints) == 0 {
		return wire.Endpoint{Name: "stripe", EndpointSettings: wire.EndpointSettings{Provider: "stripe"}}
	}
	return s.endpoints[0].Endpoint
}

func (s newStack) connect() step {
	commands := []command{
		{"Sign the command line in. It asks for an admin key.", "paidonce login --url " + quote(s.url)},
		{"Connect Stripe, or name paddle or yolfi. It says which API keys to make.", "paidonce connect stripe"},
	}
	if s.Mode == event.Test {
		commands = append(commands, command{
			"Or try it with no provider. It asks for a signing secret: make one up that starts with whsec_.",
			"paidonce endpoints put stripe --provider stripe --account shop",
		})
	}
	return step{Title: "Connect a payment provider", Done: len(s.endpoints) > 0, Commands: commands}
}

func (s newStack) offer() step {
	e := s.endpoint()
	c := command{
		"Register an order, as your server will. Its reference is the provider's id for its checkout.",
		"paidonce orders put 1001 --amount 49.00 --currency USD --credits 100 --customer user-1 --endpoint " + e.Name + " --reference checkout_1",
	}
	if price := examplePrice(e); price != "" {
		c = command{
			"Say what a price gives. For a real sale, put one of your own price ids in the place of " + price + ".",
			"paidonce products put pro --license pro --credits 100 --link " + e.Name + "=" + price,
		}
	}
	return step{Title: "Say what you sell", Done: len(s.products)+len(s.orders) > 0, Commands: []command{c}}
}

// examplePrice returns a made-up price id in the form of an endpoint's provider, or "" if that has no prices.
func examplePrice(e wire.Endpoint) string {
	for _, price := range []string{"price_123", "pri_123"} {
		if e.Config().IsPrice(price) {
			return price
		}
	}
	return ""
}

func (s newStack) sell() step {
	e := s.endpoint()
	commands := []command{{"Pay through your provider's checkout. If no order is fulfilled, this says why.", "paidonce doctor"}}
	isPullOnly := e.Connection != nil && e.Connection.PullOnly
	if s.Mode == event.Test && !isPullOnly {
		commands = append(commands, command{"Or make a payment up. It asks for the endpoint's signing secret.", "paidonce send " + e.Name + " " + s.whatToSend()})
	}
	return step{Title: "Make a first sale", Done: s.sales() > 0, Commands: commands}
}

// whatToSend is the flag that has a made-up payment buy what the stack sells, or will once the step before is done.
func (s newStack) whatToSend() string {
	open := slices.IndexFunc(s.orders, func(o wire.OrderSummary) bool { return o.Status == ledger.Open })
	switch {
	case open >= 0:
		return "--order " + quote(s.orders[open].ID)
	case len(s.products) > 0:
		return "--product " + quote(s.products[0].Name)
	case examplePrice(s.endpoint()) != "":
		return "--product pro"
	}
	return "--order 1001"
}

// quote makes text one word of a shell's command, whatever it holds.
func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@:/"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
