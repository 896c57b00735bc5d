package api

import (
	"cmp"
	"context"

	"github.com/paidonce/paidonce/shared/app/service"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

func (a *API) routeSettings() {
	route(a, "PUT /v1/endpoints/{id}", "put-endpoint", "Create an endpoint, change it, rotate its secret or connect it (admin)",
		func(svc *service.Service, ctx context.Context, in *withPrecondition[wire.EndpointRequest]) (wire.Endpoint, error) {
			in.Body.Expect = in.Precondition
			return svc.PutEndpoint(ctx, in.ID, in.Body)
		})
	route(a, "GET /v1/endpoints/{id}", "get-endpoint", "Read an endpoint", byID((*service.Service).Endpoint))
	route(a, "GET /v1/endpoints", "list-endpoints", "List endpoints", noInput((*service.Service).Endpoints))
	route(a, "POST /v1/endpoints/{id}/ping", "ping-endpoint", "Get a signed test event that you can post to an endpoint (support)", byID((*service.Service).Ping))
	route(a, "POST /v1/endpoints/{id}/catch-ups", "catch-up", "Take one step back through a connected provider's events (admin)", byIDAndBody((*service.Service).CatchUp))
	route(a, "GET /v1/diagnoses", "list-diagnoses", "List each endpoint's last accepted event and its recent problems (support)", noInput((*service.Service).Diagnose))
	route(a, "GET /v1/diagnoses/mail", "list-mail-troubles", "Ask SES what would keep each email destination's mail from buyers (support)", noInput((*service.Service).DiagnoseMail))
	route(a, "GET /v1/diagnoses/alerts", "get-alerts", "Ask SNS whether alarms reach the alert address (support)", noInput((*service.Service).DiagnoseAlerts))

	route(a, "PUT /v1/destinations/{id}", "put-destination", "Create a destination, change it or rotate its secret (admin)",
		func(svc *service.Service, ctx context.Context, in *withPrecondition[wire.DestinationRequest]) (wire.Destination, error) {
			in.Body.Expect = in.Precondition
			return svc.PutDestination(ctx, in.ID, in.Body)
		})
	route(a, "GET /v1/destinations/{id}", "get-destination", "Read a destination and its health (support)", byID((*service.Service).Destination))
	route(a, "GET /v1/destinations", "list-destinations", "List destinations (support)", noInput((*service.Service).Destinations))

	route(a, "PUT /v1/products/{id}", "put-product", "Create or replace a product (backend)",
		func(svc *service.Service, ctx context.Context, in *withPrecondition[wire.ProductRequest]) (wire.Product, error) {
			in.Body.Expect = in.Precondition
			return svc.PutProduct(ctx, in.ID, in.Body)
		})
	route(a, "GET /v1/products/{id}", "get-product", "Read a product", byID((*service.Service).Product))
	route(a, "GET /v1/products", "list-products", "List products", byQuery((*service.Service).Products))

	route(a, "POST /v1/previews", "preview-settings", "See what a series of PUTs of endpoints, destinations and products would change, and store nothing (admin)", byBody((*service.Service).Preview))

	route(a, "POST /v1/keys", "create-key", "Create an API key (admin)", byBody((*service.Service).CreateKey))
	route(a, "GET /v1/keys", "list-keys", "List API keys (admin)", byQuery((*service.Service).Keys))
	route(a, "POST /v1/keys/{id}/revoke", "revoke-key", "Revoke an API key (admin)", byID((*service.Service).RevokeKey))
	route(a, "GET /v1/me", "get-identity", "See whose key this is, and the stack's name and mode",
		noInput(func(svc *service.Service, _ context.Context) (wire.Identity, error) { return svc.Identity(), nil }))
}

func (a *API) routeOrders() {
	route(a, "PUT /v1/orders/{id}", "put-order", "Register an order (backend)", byIDAndBody((*service.Service).PutOrder))
	route(a, "GET /v1/orders/{id}", "get-order", "Read an order with its payments, grants, deliveries, reviews and timeline", byID((*service.Service).Order))
	route(a, "GET /v1/orders", "list-orders", "List orders", byQuery((*service.Service).Orders))
	route(a, "POST /v1/orders/{id}/attempts", "add-attempt", "Record a checkout, payment link or subscription that can pay an order (backend)", byIDAndBody((*service.Service).AddAttempt))
	route(a, "POST /v1/orders/{id}/plans", "change-plan", "Change a subscription's price or grants, starting on a date (backend)", byIDAndBody((*service.Service).ChangePlan))
	route(a, "POST /v1/orders/{id}/cancel", "cancel-order", "Cancel an open order",
		func(svc *service.Service, ctx context.Context, in *withIDAndBody[*wire.Cancellation]) (wire.Order, error) {
			return svc.CancelOrder(ctx, in.ID, *cmp.Or(in.Body, &wire.Cancellation{}))
		})
	route(a, "POST /v1/orders/{id}/fulfill", "fulfill-order", "Fulfill an order without a payment, or undo its revocation (support)", byAction(ledger.Fulfill, (*service.Service).DecideOrder))
	route(a, "POST /v1/orders/{id}/fulfill/preview", "preview-fulfillment", "See what fulfilling an order would do (support)", byAction(ledger.Fulfill, (*service.Service).PreviewOrderDecision))
	route(a, "POST /v1/orders/{id}/revoke", "revoke-order", "Revoke an order and take back its grants (support)", byAction(ledger.Revoke, (*service.Service).DecideOrder))
	route(a, "POST /v1/orders/{id}/revoke/preview", "preview-revocation", "See what revoking an order would do (support)", byAction(ledger.Revoke, (*service.Service).PreviewOrderDecision))
	route(a, "POST /v1/orders/{id}/licenses/replace", "replace-licenses", "Give an order new license keys and a new status URL, and end the old ones (support)",
		func(svc *service.Service, ctx context.Context, in *withIDAndBody[*wire.ReplaceRequest]) (wire.Order, error) {
			return svc.ReplaceLicenses(ctx, in.ID, *cmp.Or(in.Body, &wire.ReplaceRequest{}))
		})
	route(a, "POST /v1/orders/{id}/licenses/deactivate", "free-machine", "Free a machine from an order's licenses, with no limit (support)", byIDAndBody((*service.Service).FreeMachine))
	route(a, "POST /v1/orders/{id}/redeliver", "redeliver-order", "Send an order's status to its destinations again, as a new delivery (support)", byIDAndBody((*service.Service).Redeliver))
}

func (a *API) routeMoney() {
	route(a, "POST /v1/payments", "report-payment", "Report a payment that your server confirmed with the provider (backend)", byBody((*service.Service).ReportPayment))
	route(a, "GET /v1/payments", "list-payments", "List payments", byQuery((*service.Service).Payments))
	route(a, "POST /v1/payments/lookup", "look-up-payments", "Read up to 500 payments by id", byBody((*service.Service).LookUpPayments))
	route(a, "POST /v1/payments/decide", "decide-payment", "Move a payment to another order, mark it as refunded, or reopen it (support)", byBody((*service.Service).DecidePayment))
	route(a, "POST /v1/payments/decide/preview", "preview-payment-decision", "See what a decision on a payment would do (support)", byBody((*service.Service).PreviewPaymentDecision))
}

func (a *API) routeCustomers() {
	route(a, "GET /v1/customers/{id}", "get-customer", "Read a customer's credits and entitlements", byID((*service.Service).Customer))
	route(a, "GET /v1/customers/{id}/check", "check-customer", "Ask whether a customer has an entitlement and some credits",
		func(svc *service.Service, ctx context.Context, in *needQuery) (wire.Check, error) {
			return svc.Check(ctx, in.ID.ID, in.Need)
		})
	route(a, "POST /v1/customers/{id}/debits", "debit-customer", "Spend credits (backend)", byIdempotencyKey((*service.Service).Debit))
	route(a, "POST /v1/customers/{id}/debits/{key}/refund", "refund-debit", "Return all or some of a debit, once (backend)",
		func(svc *service.Service, ctx context.Context, in *refundInput) (wire.Entry, error) {
			return svc.RefundDebit(ctx, in.ID.ID, in.Key, *cmp.Or(in.Body, &wire.RefundRequest{}))
		})
	route(a, "POST /v1/customers/{id}/adjustments", "adjust-customer", "Add or remove credits, to correct a balance or to set an opening one (support)", byIdempotencyKey((*service.Service).Adjust))
	route(a, "GET /v1/customers/{id}/history", "list-history", "List every change of a customer's credits", byIDAndWindow((*service.Service).History))
	route(a, "GET /v1/customers/{id}/adjustments", "list-adjustments", "List only a customer's debits, refunds and corrections", byIDAndWindow((*service.Service).Adjustments))
	route(a, "POST /v1/customers/{id}/erase", "erase-customer", "Erase a customer's personal details from every record (admin)", byID((*service.Service).Erase))
}

type searchQuery struct {
	Query string `query:"q" required:"true"`
}

func (a *API) routeOperations() {
	route(a, "GET /v1/events", "list-events", "List events (support)", byQuery((*service.Service).Events))
	route(a, "GET /v1/events/{id}", "get-event", "Read an event (support)", byID((*service.Service).Event))
	route(a, "GET /v1/events/{id}/body", "get-event-body", "Read the stored body of an event that was unreadable or conflicted with another (admin)", byID((*service.Service).Body))

	route(a, "GET /v1/reviews", "list-reviews", "List reviews (support)", byQuery((*service.Service).Reviews))
	route(a, "GET /v1/reviews/{id}", "get-review", "Read a review (support)", byID((*service.Service).Review))
	route(a, "POST /v1/reviews/{id}/resolve", "resolve-review", "Resolve a review (support)", byIDAndBody((*service.Service).Resolve))
	route(a, "POST /v1/reviews/{id}/resolve/preview", "preview-resolution", "See what resolving a review would do (support)", byIDAndBody((*service.Service).PreviewResolution))
	route(a, "POST /v1/reviews/{id}/assign", "assign-review", "Assign a review to an owner (support)", byIDAndBody((*service.Service).Assign))
	route(a, "POST /v1/reviews/resolve", "resolve-reviews", "Resolve a page of open reviews, selected by reason, destination and time (support)", byBody((*service.Service).ResolveAll))

	route(a, "GET /v1/status", "get-status", "Count pending events, deliveries, reviews and other unfinished work", noInput((*service.Service).Status))
	route(a, "GET /v1/deliveries/pending", "list-pending-deliveries", "List the deliveries that have yet to be sent (support)", byQuery((*service.Service).PendingDeliveries))
	route(a, "POST /v1/repairs", "repair-table", "Mend the next page of a table that was restored to a point in time (admin)", byBody((*service.Service).Repair))
	route(a, "GET /v1/search", "search", "Find an order, customer, license key or any id at a provider (support)",
		func(svc *service.Service, ctx context.Context, in *searchQuery) (wire.Findings, error) {
			found, err := svc.Search(ctx, in.Query)
			return service.ShortenFindings(found), err
		})
}

func (a *API) routePublic() {
	route(a, "POST /v1/licenses/verify", "verify-license", "Check a license key", byBody((*service.Service).VerifyLicense))
	route(a, "POST /v1/licenses/activate", "activate-license", "Activate a license on a machine, and get its token", byBody((*service.Service).Activate))
	route(a, "POST /v1/licenses/deactivate", "deactivate-license", "Free a machine from a license", byBody((*service.Service).Deactivate))
	route(a, "GET /.well-known/jwks.json", "get-public-keys", "Get the public key that checks license tokens offline", noInput((*service.Service).PublicKeys))
	route(a, "POST /recover", "recover-keys", "Have the keys that were bought with an address mailed to it again", byBody((*service.Service).AskToRecover))
	route(a, "GET /status/{id}", "get-progress", "Read an order's progress through its status URL, which any web page may call", byID((*service.Service).Progress))
}
