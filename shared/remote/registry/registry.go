// Package registry opens a connection with its provider's client.
package registry

import (
	"net/http"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/remote"
	"github.com/paidonce/paidonce/shared/remote/btcpay"
	"github.com/paidonce/paidonce/shared/remote/paddle"
	"github.com/paidonce/paidonce/shared/remote/stripe"
	"github.com/paidonce/paidonce/shared/remote/yolfi"
)

// Open returns a connection's API, or remote.ErrUnsupported for a provider that has no client. It makes no call.
//
// The mode is the stack's, and counts only where the key does not tell its own. The client must guard the addresses that it dials.
// Each API paces only its own calls, so use one for a whole run of them.
func Open(c remote.Credentials, mode event.Mode, client *http.Client) (remote.API, error) {
	switch c.Provider {
	case "stripe":
		return asAPI(stripe.Open(c, client))
	case "paddle":
		return asAPI(paddle.Open(c, mode, client))
	case "btcpay":
		return asAPI(btcpay.Open(c, client))
	case "yolfi":
		return asAPI(yolfi.Open(c, client))
	}
	return nil, remote.ErrUnsupported
}

// asAPI keeps a nil client from becoming an API that is not nil.
func asAPI(api remote.API, err error) (remote.API, error) {
	if err != nil {
		return nil, err
	}
	return api, nil
}

// traits is what differs between the providers that have a client. Any other provider has the zero value.
type traits struct {
	canList  bool
	daysKept int
	needsURL bool
	keyHint  string
}

func traitsOf(provider string) traits {
	switch provider {
	case "stripe":
		return traits{canList: true, daysKept: 30, keyHint: stripe.KeyHint}
	case "paddle":
		return traits{canList: true, daysKept: 90, keyHint: paddle.KeyHint}
	case "btcpay":
		return traits{canList: true, needsURL: true, keyHint: btcpay.KeyHint}
	case "yolfi":
		return traits{keyHint: yolfi.KeyHint}
	}
	return traits{}
}

// CanList reports whether a provider's events can be listed, so that its key is worth keeping.
func CanList(provider string) bool { return traitsOf(provider).canList }

// DaysKept is how far back a provider lists events, or zero if it sets no limit.
func DaysKept(provider string) int { return traitsOf(provider).daysKept }

// NeedsURL reports whether merchants host a provider themselves, so that a connection must say where.
func NeedsURL(provider string) bool { return traitsOf(provider).needsURL }

// KeyHint says which key to make at a provider, for keeping and for creating a webhook. It is empty if the provider has no client.
func KeyHint(provider string) string { return traitsOf(provider).keyHint }
