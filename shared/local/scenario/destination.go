package scenario

import (
	"cmp"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
)

// Reply is how a destination treats one delivery. The zero Reply acts and answers 200.
type Reply struct {
	// Idle means that it does not act.
	Idle bool
	// Then runs between acting and answering.
	Then func(*http.Request)
	// Drop closes the connection instead of answering.
	Drop   bool
	Status int
	Header http.Header
}

// Request is a delivery as it reached a destination.
type Request struct {
	ID, Body string
	Header   http.Header
	At       time.Time
}

// Destination is a shop's service on a loopback port. It keeps just the promise
// of its recovery mode, so unless that is idempotent, every repeat takes effect.
type Destination struct {
	Name     string
	Settings wire.DestinationSettings

	shop    *Shop
	address string
	server  *http.Server

	mu       sync.Mutex
	secret   string
	replies  []Reply
	requests []Request
	effects  []string
	// witness is a delivery that it acted on before the case began.
	witness string
}

// Destination starts and registers one. It gives its first deliveries the replies, and later ones the zero Reply.
func (s *Shop) Destination(mode ledger.RecoveryMode, replies ...Reply) *Destination {
	s.Helper()
	d := &Destination{Name: ID("shop-"), shop: s, replies: replies}
	d.Up()
	s.Cleanup(func() { _ = d.server.Close() })
	d.Settings = wire.DestinationSettings{URL: "http://" + d.address + "/deliveries", Recovery: mode}
	if mode == ledger.Lookup {
		d.Settings.LookupURL = d.Settings.URL + "/{key}"
	}
	d.Configure(wire.DestinationRequest{DestinationSettings: d.Settings})
	return d
}

// ProvenDestination is Destination for a service that has already taken one delivery, so that
// the stack can check its lookup URL. That delivery is in neither its Requests nor its Effects.
func (s *Shop) ProvenDestination(mode ledger.RecoveryMode, replies ...Reply) *Destination {
	s.Helper()
	d := s.Destination(mode, append([]Reply{{}}, replies...)...)
	sale := s.Sell(Yolfi(), d.Grant())
	s.Pay(sale)
	witness := s.Delivery(sale, 1)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.witness = witness.ID
	d.requests = nil
	d.effects = nil
	return d
}

// Configure changes the destination at the stack, and verifies with the secret that it then has.
func (d *Destination) Configure(r wire.DestinationRequest) wire.Destination {
	d.shop.Helper()
	view := Put[wire.Destination](d.shop, "/v1/destinations/"+d.Name, r)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.secret = view.Secret
	return view
}

// Grant is what has an order delivered here.
func (d *Destination) Grant() wire.Promise {
	return wire.Promise{Type: ledger.GrantDelivery, Destination: d.Name}
}

// Up starts to listen, again on the same port after Down.
func (d *Destination) Up() {
	d.shop.Helper()
	listener, err := new(net.ListenConfig).Listen(d.shop.Context(), "tcp", cmp.Or(d.address, "127.0.0.1:0"))
	Must(d.shop, err)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /deliveries", d.receive)
	mux.HandleFunc("GET /deliveries/{key}", d.lookUp)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	d.address = listener.Addr().String()
	d.server = server
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
}

// Down makes the port refuse connections.
func (d *Destination) Down() {
	d.shop.Helper()
	Must(d.shop, d.server.Close())
	d.address = closedPort(d.shop, d.address)
}

// closedPort returns a loopback address that refuses connections. An open
// connection stays on it, so that the system gives the port to nobody else.
func closedPort(t T, address string) string {
	t.Helper()
	listener := Until(t, "the port to be free", func() (net.Listener, bool) {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		return listener, err == nil
	})
	defer listener.Close()
	near, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	Must(t, err)
	far, err := listener.Accept()
	Must(t, err)
	t.Cleanup(func() { _ = near.Close() })
	t.Cleanup(func() { _ = far.Close() })
	return listener.Addr().String()
}

func (d *Destination) receive(w http.ResponseWriter, r *http.Request) {
	reply := d.act(r)
	if reply.Then != nil {
		reply.Then(r)
	}
	if reply.Drop {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
}

func (d *Destination) act(r *http.Request) (reply Reply) {
	body, err := io.ReadAll(r.Body)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || !d.authentic(r, body) {
		return Reply{Status: http.StatusUnauthorized}
	}
	id := r.Header.Get("Webhook-Id")
	d.requests = append(d.requests, Request{id, string(body), r.Header, time.Now()})
	if len(d.replies) > 0 {
		reply = d.replies[0]
		d.replies = d.replies[1:]
	}
	if !reply.Idle && (d.Settings.Recovery != ledger.Idempotent || !slices.Contains(d.effects, id)) {
		d.effects = append(d.effects, id)
	}
	return reply
}

func (d *Destination) lookUp(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.authentic(r, nil) {
		w.WriteHeader(http.StatusUnauthorized)
	} else if key := r.PathValue("key"); key != d.witness && !slices.Contains(d.effects, key) {
		w.WriteHeader(http.StatusNotFound)
	}
}

func (d *Destination) authentic(r *http.Request, body []byte) bool {
	verifier, err := standardwebhooks.NewWebhook(d.secret)
	return err == nil && verifier.Verify(body, r.Header) == nil
}

// Requests returns every delivery that arrived with a valid signature.
func (d *Destination) Requests() []Request {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.requests)
}

// Effects returns a delivery's id for each time that the destination acted.
func (d *Destination) Effects() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.effects)
}

// Delivery waits until an order's nth delivery, counted from 1, is no longer pending.
func (s *Shop) Delivery(sale Sale, n int) wire.Delivery {
	s.Helper()
	return Until(s, "the delivery to end", func() ([]wire.Delivery, bool) {
		all := s.Order(sale).Deliveries
		return all, len(all) >= n && all[n-1].Status != ledger.DeliveryPending
	})[n-1]
}
