// This program is the license check of a desktop app. It activates once, and from then on needs no network to start.
//
//	go run . -key 7H2KD-9QX4M-B3TRW-5NC8F-ZJ6VA   # the first start
//	go run .                                      # every later one
//
// It reads the stack's URL from PAIDONCE_URL, and from PAIDONCE_PUBLIC_KEY the "x" in the stack's /.well-known/jwks.json.
// A real app has both compiled in.
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// app is one copy of the program, on one machine.
type app struct {
	url       string
	publicKey ed25519.PublicKey
	product   string
	// machine is any id that stays the same on this machine.
	machine string
	// name is how the buyer's page lists this machine.
	name string
	// file keeps the license between starts.
	file string
}

// license is what the app keeps.
type license struct {
	Key   string `json:"key"`
	Token string `json:"token"`
}

// claims are the parts of a token that the app needs.
type claims struct {
	jwt.RegisteredClaims
	Machine  string `json:"machine"`
	Quantity int    `json:"quantity"`
}

// errUnreachable means that the stack gave no verdict, so the saved token still decides.
var errUnreachable = errors.New("the license server cannot be reached")

// ask posts a key to activate or verify, and returns the token or the reason why there is none.
func (a app) ask(ctx context.Context, action, key string) (string, error) {
	request := map[string]string{"key": key, "machine": a.machine}
	if action == "activate" {
		request["name"] = a.name
	}
	body, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url+"/v1/licenses/"+action, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", errUnreachable
	}
	defer resp.Body.Close()
	var answer struct {
		Token  string `json:"token"`
		Reason string `json:"reason"`
		Detail string `json:"detail"`
	}
	// A throttled request, an outage and a hotel's sign-in page all come with neither a token nor a reason.
	if json.NewDecoder(resp.Body).Decode(&answer) != nil || answer.Token+answer.Reason == "" {
		return "", errUnreachable
	}
	if answer.Token == "" {
		return "", fmt.Errorf("the license cannot be used: %s", cmp.Or(answer.Detail, answer.Reason))
	}
	return answer.Token, nil
}

// activate binds a key that the buyer typed to this machine.
func (a app) activate(ctx context.Context, key string) error {
	token, err := a.ask(ctx, "activate", key)
	if err != nil {
		return err
	}
	return a.save(license{Key: key, Token: token})
}

// refresh renews the token when there is a network. That is also how the app learns of a refund.
func (a app) refresh(ctx context.Context) error {
	saved, err := a.load()
	if err != nil {
		return err
	}
	token, refusal := a.ask(ctx, "verify", saved.Key)
	if errors.Is(refusal, errUnreachable) {
		return nil
	}
	saved.Token = token
	return errors.Join(refusal, a.save(saved))
}

// check says offline whether the saved token is genuine, for this product and this machine, and not yet past its time.
func (a app) check(now time.Time) (claims, error) {
	saved, err := a.load()
	if err != nil {
		return claims{}, err
	}
	var c claims
	_, err = jwt.ParseWithClaims(saved.Token, &c, func(*jwt.Token) (any, error) { return a.publicKey, nil },
		jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithAudience(a.product), jwt.WithExpirationRequired(), jwt.WithTimeFunc(func() time.Time { return now }))
	if err == nil && c.Machine != a.machine {
		err = errors.New("the license is for another machine")
	}
	return c, err
}

func (a app) load() (saved license, err error) {
	text, err := os.ReadFile(a.file)
	if err != nil {
		return saved, fmt.Errorf("this copy is not activated: %w", err)
	}
	err = json.Unmarshal(text, &saved)
	return saved, err
}

func (a app) save(l license) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return os.WriteFile(a.file, text, 0o600)
}

// start is what the app does each time it starts. The key is empty unless the buyer has just typed one.
func (a app) start(ctx context.Context, key string) (claims, error) {
	var err error
	if key != "" {
		err = a.activate(ctx, key)
	} else {
		err = a.refresh(ctx)
	}
	if err != nil {
		return claims{}, err
	}
	return a.check(time.Now())
}

func main() {
	a := app{url: os.Getenv("PAIDONCE_URL"), file: "license.json"}
	key := flag.String("key", "", "the license key to activate")
	flag.StringVar(&a.product, "product", "editor", "the product that this app is")
	flag.Parse()
	if a.url == "" {
		log.Fatal("set PAIDONCE_URL to the stack's URL")
	}
	var err error
	a.publicKey, err = base64.RawURLEncoding.DecodeString(os.Getenv("PAIDONCE_PUBLIC_KEY"))
	if err != nil || len(a.publicKey) != ed25519.PublicKeySize {
		log.Fatal(`set PAIDONCE_PUBLIC_KEY to the "x" in the stack's /.well-known/jwks.json`)
	}
	a.name, err = os.Hostname()
	if err != nil {
		log.Fatal(err)
	}
	// A real app takes the id that its operating system gives the machine, since a name is easily changed or copied.
	a.machine = fmt.Sprintf("%x", sha256.Sum256([]byte(a.product+a.name)))
	c, err := a.start(context.Background(), *key)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Licensed for %d. This works offline until %s.\n", c.Quantity, c.ExpiresAt.Format(time.DateOnly))
}
