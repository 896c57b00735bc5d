// Package btcpay verifies, reads and makes up the webhooks of BTCPay Server.
package btcpay

import (
	"github.com/paidonce/paidonce/shared/domain/signature"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// Provider is BTCPay Server's entry in the registry.
type Provider struct{}

// Name is what an endpoint's settings call the provider.
func (Provider) Name() string { return "btcpay" }

// Adapter says how to verify and read BTCPay Server's webhooks.
func (Provider) Adapter() adapter.Adapter {
	return adapter.Adapter{
		Scheme: signature.Scheme{Header: "BTCPay-Sig", Prefix: "sha256=", NoTimestamp: true, Signed: "{body}", Hash: "sha256", Encoding: "hex"},
		Read:   read,
		Guide: adapter.Guide{
			Events: []string{
				"InvoiceSettled", "InvoiceReceivedPayment", "InvoicePaymentSettled", "InvoiceProcessing",
				"InvoiceExpired", "InvoiceInvalid", "InvoiceExpiredPaidPartial", "InvoicePaidAfterExpiration", "InvoiceRefund",
			},
			SecretHint: "Use the Secret on the webhook's page under your store's Settings > Webhooks, not a Greenfield API key.",
		},
		Export: export(),
		// An invoice's id is 16 random bytes in base 58, which nearly always makes 21 or 22 characters.
		IsUnguessable: func(reference string) bool { return len(reference) >= 16 },
	}
}
