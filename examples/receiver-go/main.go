// This program receives Paidonce's deliveries, and acts on each one once.
//
//	WEBHOOK_SECRET=whsec_... go run .
//
// It keeps the promises of both the idempotent and the lookup recovery mode.
package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.etcd.io/bbolt"
)

// delivery is the part of the message that this shop needs.
type delivery struct {
	Type string `json:"type"`
	Data struct {
		Order    string `json:"order"`
		Customer string `json:"customer"`
		// AccessUntil is when a subscription's access ends.
		AccessUntil string `json:"access_until"`
		// Items are the catalog's products that the order holds now. An order on its own terms has none.
		Items []struct {
			Product  string `json:"product"`
			Quantity int64  `json:"quantity"`
		} `json:"items"`
	} `json:"data"`
}

var handled, jobs = []byte("handled"), []byte("jobs")

// act is the part to replace. It must change nothing but tx: work outside the
// database, such as an e-mail, is written down here and done afterwards.
func act(tx *bbolt.Tx, d delivery) error {
	job := "order " + d.Data.Order + " for " + d.Data.Customer
	var items strings.Builder
	for _, item := range d.Data.Items {
		fmt.Fprintf(&items, ", %d of %s", item.Quantity, item.Product)
	}
	switch d.Type {
	case "order.fulfilled", "order.restored":
		job = "open " + job + items.String()
	case "subscription.plan_changed", "order.updated":
		// The items are all that the order holds, so they replace what was there.
		job = "update " + job + items.String()
	case "subscription.renewed", "subscription.updated":
		// Either may bring back a subscription that had expired.
		job = "run the subscription of " + job + " until " + d.Data.AccessUntil
	case "subscription.expired":
		// What was bought once beside the subscription stays.
		job = "stop the subscription of " + job
	case "order.revoked":
		job = "close " + job
	default:
		return nil // An action that is of no interest is still acknowledged.
	}
	n, err := tx.Bucket(jobs).NextSequence()
	if err != nil {
		return err
	}
	return tx.Bucket(jobs).Put(binary.BigEndian.AppendUint64(nil, n), []byte(job))
}

type receiver struct {
	db       *bbolt.DB
	verifier *standardwebhooks.Webhook
}

func (s *receiver) deliver(w http.ResponseWriter, r *http.Request) {
	// The signature is over the raw bytes, so it is checked before they are parsed.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || s.verifier.Verify(body, r.Header) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var d delivery
	if json.Unmarshal(body, &d) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	// The id and the effect are committed together, so a crash leaves both or neither.
	id := []byte(r.Header.Get("Webhook-Id"))
	err = s.db.Update(func(tx *bbolt.Tx) error {
		if tx.Bucket(handled).Get(id) != nil {
			return nil
		}
		return errors.Join(tx.Bucket(handled).Put(id, []byte(d.Type)), act(tx, d))
	})
	if err != nil {
		log.Print(err)
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	log.Printf("%s for order %s", d.Type, d.Data.Order)
}

// lookUp answers 404 only when it is sure, since that has the delivery sent again.
func (s *receiver) lookUp(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("key")
	if s.verifier.Verify(nil, r.Header) != nil || id != r.Header.Get("Webhook-Id") {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var done bool
	err := s.db.View(func(tx *bbolt.Tx) error {
		done = tx.Bucket(handled).Get([]byte(id)) != nil
		return nil
	})
	switch {
	case err != nil:
		log.Print(err)
		w.WriteHeader(http.StatusInternalServerError)
	case !done:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (s *receiver) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /deliveries", s.deliver)
	mux.HandleFunc("GET /deliveries/{key}", s.lookUp)
	// A 404 tells Paidonce to send again, so a mistyped lookup URL must not get one.
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	return mux
}

func open(path, secret string) (*receiver, error) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil || secret == "" {
		return nil, errors.New("set WEBHOOK_SECRET to the destination's secret")
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, err
	}
	return &receiver{db, verifier}, db.Update(func(tx *bbolt.Tx) error {
		_, handledErr := tx.CreateBucketIfNotExists(handled)
		_, jobsErr := tx.CreateBucketIfNotExists(jobs)
		return errors.Join(handledErr, jobsErr)
	})
}

func main() {
	s, err := open(cmp.Or(os.Getenv("DATABASE"), "shop.db"), os.Getenv("WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "3000"), Handler: s.routes(), ReadTimeout: 10 * time.Second}
	log.Print("waiting for deliveries")
	log.Fatal(server.ListenAndServe())
}
