package service

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/paidonce/paidonce/shared/app/catchup"
	"github.com/paidonce/paidonce/shared/app/settings"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/destination"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/remote"
	"github.com/paidonce/paidonce/shared/remote/registry"
)

// connecting is a request's change to an endpoint's connection, once the provider has accepted its key.
type connecting struct {
	wire.ConnectionRequest
	settings settings.Connection
	// account is the one that the provider says the key is for.
	account string
}

// checkConnection refuses a key or an address that cannot be the endpoint's. It changes nothing.
func (s *Service) checkConnection(ctx context.Context, name string, e providers.Endpoint, r wire.ConnectionRequest) (connecting, error) {
	c := connecting{ConnectionRequest: r, settings: settings.Connection{Provider: e.Provider, Account: e.Account, Shared: e.Shared, APIURL: r.APIURL}}
	if r.APIKey != nil {
		c.settings.APIKey = strings.TrimSpace(*r.APIKey)
	}
	switch key := c.settings.APIKey; {
	case key == "" && r.APIURL != "":
		// A stored key must never be sent to an address that it was not given for.
		return c, refusal.Invalid.Errorf("api_url", "goes only with api_key")
	case key == "" && r.PullOnly:
		return c, refusal.Invalid.Errorf("pull_only", "goes only with api_key")
	case key == "":
		return c, nil
	case !registry.CanList(e.Provider):
		return c, refusal.Invalid.Errorf("api_key", "is of no use here: provider %s cannot list its events", e.Provider)
	case strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsGraphic(r) || r == ' ' }):
		return c, refusal.Invalid.Errorf("api_key", "must be one word of printable ASCII")
	}
	if err := s.checkAPIURL(e.Provider, r.APIURL); err != nil {
		return c, err
	}
	var err error
	c.account, err = s.identify(ctx, name, c.settings)
	if err != nil {
		return c, err
	}
	return c, s.stack.Read(ctx, func(tx *store.Tx) error { return ledger.CheckConnect(tx, s.stack.Source(name, e), c.account) })
}

func (s *Service) checkAPIURL(provider, address string) error {
	switch {
	case address == "" && registry.NeedsURL(provider):
		return refusal.Invalid.Errorf("api_url", "is required for provider %s", provider)
	case address == "":
		return nil
	case !registry.NeedsURL(provider) && !s.stack.Config.Local:
		return refusal.Invalid.Errorf("api_url", "cannot replace the address of provider %s, except on a local stack", provider)
	}
	if err := destination.CheckURL(address, s.stack.Config.Local); err != nil {
		return refusal.Invalid.Errorf("api_url", "%v", err)
	}
	if parsed, _ := url.Parse(address); parsed.RawQuery != "" || parsed.Fragment != "" {
		return refusal.Invalid.Errorf("api_url", "must have no query or fragment")
	}
	return nil
}

// identify asks the provider whose key it is, and refuses one of another mode or account than the endpoint's.
func (s *Service) identify(ctx context.Context, name string, c settings.Connection) (account string, _ error) {
	a, err := catchup.OpenWith(s.stack, name, c)
	if err != nil {
		return "", refusal.Invalid.Errorf("api_key", "%v", err)
	}
	identity, err := a.Identify(ctx)
	switch {
	case errors.Is(err, remote.ErrKeyRefused), errors.Is(err, remote.ErrNotFound):
		return "", refusal.Invalid.Errorf("api_key", "%v. %s", err, registry.KeyHint(c.Provider))
	case err != nil:
		return "", refusal.Conflict.Errorf("api_key", "could not be checked, so nothing was changed: %v", err)
	case identity.Mode != "" && identity.Mode != s.stack.Config.Mode:
		return "", refusal.Invalid.Errorf("api_key", "is a %s key, and this is a %s stack", identity.Mode, s.stack.Config.Mode)
	case identity.Contradicts(c.Account):
		return "", refusal.Invalid.Errorf("api_key", "is for account %.64q, and the endpoint is bound to %q", identity.Account, c.Account)
	}
	return identity.Account, nil
}

// changeConnection stores a new key and starts catching up, or stops that and forgets the key.
// The key is there for as long as the table says that the account is connected.
func (s *Service) changeConnection(ctx context.Context, name string, e providers.Endpoint, c connecting) error {
	source := s.stack.Source(name, e)
	switch {
	case c.APIKey == nil:
		return s.keepConnection(ctx, name, e)
	case c.settings.APIKey == "":
		if err := s.stack.Run(ctx, func(tx *store.Tx) error { ledger.Disconnect(tx, source); return nil }); err != nil {
			return err
		}
		return s.putConnection(ctx, name, settings.Connection{})
	}
	if err := s.putConnection(ctx, name, c.settings); err != nil {
		return err
	}
	return s.stack.Run(ctx, func(tx *store.Tx) error {
		return ledger.Connect(tx, source, ledger.Connection{Account: c.account, APIURL: c.APIURL, PullOnly: c.PullOnly})
	})
}

func (s *Service) putConnection(ctx context.Context, name string, next settings.Connection) error {
	return s.stack.Connections.Update(ctx, name, func(settings.Connection, bool) (settings.Connection, error) { return next, nil })
}

// keepConnection passes a change of an endpoint's settings on to its connection, if it has one.
func (s *Service) keepConnection(ctx context.Context, name string, e providers.Endpoint) error {
	if !registry.CanList(e.Provider) {
		return nil
	}
	stored, _, err := s.stack.Connections.Find(ctx, name, secrets.Fresh)
	if err != nil || stored.APIKey == "" || stored.Shared == e.Shared {
		return err
	}
	return s.stack.Connections.Update(ctx, name, func(c settings.Connection, _ bool) (settings.Connection, error) {
		c.Shared = e.Shared
		return c, nil
	})
}

// connectionOK is the status of a connection that is well.
const connectionOK = "ok"

// The statuses of a connection that is not well. Each is also the cause of a trouble.
const (
	keyRefused   = "key_refused"
	stalled      = "stalled"
	webhooksLost = "webhooks_lost"
)

// lostFor is how long a lost webhook is held against a connection.
const lostFor = 24 * time.Hour

// connectionTroubles lists what is wrong with a connection, worst first.
func connectionTroubles(tx *store.Tx, c *ledger.Connection) []wire.Trouble {
	var troubles []wire.Trouble
	switch {
	case c.KeyRefused || c.RefusesFetches(tx):
		detail := cmp.Or(c.LastError, "The key may list events, but not read a payment's lines or its buyer.")
		troubles = append(troubles, wire.Trouble{At: tx.Now.Std(), Cause: keyRefused, Detail: detail,
			Advice: "Make a new key at the provider, and give it to the endpoint with paidonce connect. Catching up goes on from where it stopped."})
	case c.IsBehind(tx):
		troubles = append(troubles, wire.Trouble{At: tx.Now.Std(), Cause: stalled,
			Detail: strings.TrimSpace("Nothing was caught up with since " + c.CaughtUp.Std().Format(time.RFC3339) + ". " + c.LastError),
			Advice: "Check the provider's status and the puller's log. Webhooks still work, and catching up goes on from where it stopped."})
	}
	if c.LostAt != 0 && tx.Now < c.LostAt.Add(lostFor) {
		troubles = append(troubles, wire.Trouble{At: c.LostAt.Std(), Cause: webhooksLost, Detail: "Catching up found event " + c.LostEvent + ", and its webhook never came.",
			Advice: "No payment is lost, but each is minutes late. Check the webhook's URL, events and secret at the provider, or make it anew with paidonce connect."})
	}
	return troubles
}

// connectionOf returns an endpoint's connection, or nil if it has none.
func (s *Service) connectionOf(tx *store.Tx, e wire.Endpoint) *ledger.Connection {
	if !registry.CanList(e.Provider) {
		return nil
	}
	c := store.Peek[ledger.Connection](tx, ledger.ConnectionKey(s.stack.Source(e.Name, e.Config()).Scope))
	if c.Endpoint != e.Name {
		return nil
	}
	return c
}

// showConnections adds its connection to each endpoint that has one.
func (s *Service) showConnections(ctx context.Context, endpoints []wire.Endpoint) error {
	return s.stack.Read(ctx, func(tx *store.Tx) error {
		for i, e := range endpoints {
			endpoints[i].Connection = showConnection(tx, s.connectionOf(tx, e))
		}
		return nil
	})
}

func showConnection(tx *store.Tx, c *ledger.Connection) *wire.Connection {
	if c == nil {
		return nil
	}
	view := &wire.Connection{Status: connectionOK, APIURL: c.APIURL, PullOnly: c.PullOnly, Since: c.Since.Std(), CaughtUpTo: c.CaughtUp.Std(), LastError: c.LastError}
	if troubles := connectionTroubles(tx, c); len(troubles) > 0 {
		view.Status = troubles[0].Cause
	}
	return view
}
