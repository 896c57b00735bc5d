package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/paidonce/paidonce/shared/app/intake"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/providers"
)

const (
	// recently is how long a trouble is listed, and how long after an event its endpoint counts as receiving.
	recently = 7 * 24 * time.Hour
	// strayFor is how long a request without the provider's kind of signature counts against an endpoint that has worked.
	strayFor = time.Hour
)

// Diagnose reports on every endpoint. It reads a few items for each, however many events the stack has.
func (s *Service) Diagnose(ctx context.Context) (wire.Page[wire.Diagnosis], error) {
	if err := s.requireSupport(); err != nil {
		return wire.Page[wire.Diagnosis]{}, err
	}
	all, err := s.stack.Endpoints.All(ctx, secrets.Fresh)
	if err != nil {
		return wire.Page[wire.Diagnosis]{}, err
	}
	return read(ctx, s, func(tx *store.Tx) (wire.Page[wire.Diagnosis], error) {
		page := wire.Page[wire.Diagnosis]{Items: []wire.Diagnosis{}}
		for _, name := range slices.Sorted(maps.Keys(all)) {
			page.Items = append(page.Items, s.diagnose(tx, s.showEndpoint(name, all[name])))
		}
		return page, nil
	})
}

func (s *Service) diagnose(tx *store.Tx, endpoint wire.Endpoint) wire.Diagnosis {
	report := wire.Diagnosis{Endpoint: endpoint, Troubles: []wire.Trouble{}}
	if c := s.connectionOf(tx, endpoint); c != nil {
		report.Connection = showConnection(tx, c)
		report.Troubles = append(report.Troubles, connectionTroubles(tx, c)...)
	}
	log := store.Peek[intake.Log](tx, intake.KindLog.Key(endpoint.Name))
	for _, outcome := range log.NewestFirst() {
		entry := log.Latest[outcome]
		if report.LastAccepted == nil {
			report.LastAccepted = showLoggedEvent(tx, entry)
		}
		if outcome.IsTrouble() && tx.Now < entry.At.Add(recently) {
			trouble := showTrouble(tx, endpoint, outcome, entry)
			trouble.Cleared = whyCleared(tx, report.Connection, log, outcome)
			report.Troubles = append(report.Troubles, trouble)
		}
	}
	report.Health = healthOf(tx, report)
	return report
}

// showLoggedEvent returns nil for an entry that stored no event, and for one whose event a restored table lacks.
func showLoggedEvent(tx *store.Tx, entry intake.Entry) *wire.Event {
	if entry.Event == "" {
		return nil
	}
	view, exists := showEvent(tx, ledger.KindEvent.Key(entry.Event))
	if !exists && !tx.Loading() {
		return nil
	}
	return &view
}

func showTrouble(tx *store.Tx, endpoint wire.Endpoint, outcome intake.Outcome, entry intake.Entry) wire.Trouble {
	trouble := wire.Trouble{At: entry.At.Std(), Cause: string(outcome), Detail: entry.Detail, Advice: adviceOn(endpoint, outcome)}
	if e := showLoggedEvent(tx, entry); e != nil {
		trouble.Detail = e.Detail
	}
	return trouble
}

// whyCleared says why the latest trouble of an outcome no longer counts. It is empty while the trouble does.
func whyCleared(tx *store.Tx, c *wire.Connection, log *intake.Log, outcome intake.Outcome) string {
	const acceptedSince = "Events have been accepted since."
	at := log.Latest[outcome].At
	if !outcome.IsRefusal() {
		if max(log.Latest[intake.Accepted].At, log.Latest[intake.Pulled].At) > at {
			return acceptedSince
		}
		return ""
	}
	signed := lastGoodSignature(tx, log)
	isUnsigned := outcome == intake.Missing || outcome == intake.Malformed
	switch {
	case c != nil && c.PullOnly:
		return "The endpoint is pull-only, so it expects no webhooks."
	case signed > at:
		return acceptedSince
	case isUnsigned && signed != 0 && tx.Now >= at.Add(strayFor):
		return "The provider's webhooks were signed before, so this was probably a stranger's request."
	}
	return ""
}

// lastGoodSignature returns when a webhook last showed that the provider has the endpoint's secret. A pulled event has no signature.
func lastGoodSignature(tx *store.Tx, log *intake.Log) event.Time {
	for _, outcome := range log.NewestFirst() {
		entry := log.Latest[outcome]
		e := showLoggedEvent(tx, entry)
		wasPulled := outcome == intake.Pulled || e != nil && e.Pulled
		if !outcome.IsRefusal() && !wasPulled {
			return entry.At
		}
	}
	return 0
}

func healthOf(tx *store.Tx, d wire.Diagnosis) wire.Health {
	switch {
	case d.Connection != nil && d.Connection.Status != connectionOK:
		return wire.Health(d.Connection.Status)
	case slices.ContainsFunc(d.Troubles, func(t wire.Trouble) bool { return t.Cleared == "" }):
		return wire.EndpointToCheck
	case d.LastAccepted != nil && tx.Now.Std().Sub(d.LastAccepted.ReceivedAt) < recently:
		return wire.EndpointReceiving
	}
	return wire.EndpointQuiet
}

func adviceOn(e wire.Endpoint, trouble intake.Outcome) string {
	switch trouble {
	case intake.Missing:
		return "The signature header was absent. Check that this URL was given to " + e.Provider + " and no other provider, and that signing is on."
	case intake.Malformed:
		return "The signature was not in " + e.Provider + "'s form. Check the endpoint's provider and, for custom, its signature settings."
	case intake.Stale:
		return "The secret is right, but the signed time was over 300 seconds off: clock skew at the sender, or a replay."
	case intake.Wrong:
		return cmp.Or(e.SecretWarning, "The secret differs from the provider's. Usual causes: an API key used as the signing secret, "+
			"the secret of the other mode (test or live), or a rotation at the provider only. "+e.SecretHint)
	case intake.TestEvent:
		return "The provider is sending in test mode to a live stack. Point its test webhook at your test stack."
	default:
		return ledger.Reason(trouble).Advice().Next
	}
}

// Ping signs a harmless event with an endpoint's secret. The caller posts it, which tests the same route that the provider uses.
func (s *Service) Ping(ctx context.Context, name string) (wire.SignedRequest, error) {
	if err := s.requireSupport(); err != nil {
		return wire.SignedRequest{}, err
	}
	e, err := s.findEndpoint(ctx, refusal.NotFound, "", name, secrets.Fresh)
	if err != nil {
		return wire.SignedRequest{}, err
	}
	body := providers.Ping("ping_" + rand.Text())
	headers, err := e.Sign(body, e.Secrets[0].Secret, time.Now())
	return wire.SignedRequest{URL: s.showEndpoint(name, e).URL, Headers: headers, Body: string(body)}, err
}
