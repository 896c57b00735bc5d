// Package emulator creates the template's table, queues and secrets on this
// machine: in the embedded emulator, or in the one that the SDK's endpoint
// variables name. It reads no AWS credentials, profiles or proxy settings, and
// connects only to loopback addresses.
package emulator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/local/template"
)

const (
	region = "us-east-1"
	// credential serves as both key id and secret. DynamoDB Local takes only
	// letters and digits.
	credential = "paidonce"
)

// Options configures Provision. The zero value gives a test stack in memory.
type Options struct {
	Mode event.Mode
	// DataDir keeps the table and the secrets across restarts.
	DataDir string
	// APIKey is the admin key. The default is DataDir's, or a new one.
	APIKey string
	// Getenv supplies the SDK's endpoint variables. The default is os.Getenv.
	Getenv func(string) string
}

// Cloud is one stack's resources. Their names are unique, so any number of
// stacks can share an emulator.
type Cloud struct {
	Template *template.Template
	// Name is the stack's name.
	Name   string
	APIKey string
	// Resources maps a logical id to the table's name, a queue's URL or a
	// secret's ARN.
	Resources map[string]string
	// Env is a function's environment, with the region, credentials and
	// endpoints that lead to these resources.
	Env map[string]string

	router    *router
	transport http.RoundTripper
	journal   *journal
	// fronts serve the resources to other processes.
	fronts []*httptest.Server
}

// Provision creates a stack's resources. The caller must Close the result.
func Provision(ctx context.Context, o Options) (_ *Cloud, err error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	mode := cmp.Or(string(o.Mode), "test")
	if mode != "test" && mode != "live" {
		return nil, fmt.Errorf("the mode is %q, and must be test or live", mode)
	}
	c := &Cloud{Resources: map[string]string{}}
	c.Template, err = template.Read()
	if err != nil {
		return nil, err
	}
	c.router, err = newRouter(o.Getenv)
	if err != nil {
		return nil, err
	}
	c.transport = c.router
	defer func() {
		if err != nil {
			_ = c.Close() // The first error is the one to report.
		}
	}()

	prefix := "paidonce-local-" + strings.ToLower(rand.Text()[:10])
	state := newState(prefix, mode, c.Template)
	if o.DataDir != "" {
		c.journal, err = openJournal(o.DataDir, state)
		if err != nil {
			return nil, err
		}
	}
	c.Name = state.stack
	c.APIKey = cmp.Or(strings.TrimSpace(o.APIKey), state.secrets[template.AdminKeySecret])
	state.secrets[template.AdminKeySecret] = c.APIKey
	if err := c.create(ctx, prefix, state); err != nil {
		return nil, fmt.Errorf("set up the local stack: %w", err)
	}
	if c.journal != nil {
		if err := c.journal.start(state); err != nil {
			return nil, err
		}
		c.transport = &recorder{next: c.router, journal: c.journal, resources: c.Resources}
	}
	c.Env = c.environment(mode)
	if c.journal != nil {
		// Other processes' writes must pass the journal too.
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		c.Share(listener)
	}
	return c, nil
}

// Share serves the resources on a listener until Close, points Env there, and
// returns the URL. Whoever can connect may read and change them all.
func (c *Cloud) Share(listener net.Listener) string {
	proxy := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: c.transport}
	front := &httptest.Server{Listener: listener, Config: &http.Server{Handler: proxy, ReadHeaderTimeout: 10 * time.Second}}
	front.Start()
	c.fronts = append(c.fronts, front)
	for _, variable := range endpointVariables {
		c.Env[variable] = front.URL
	}
	return front.URL
}

func (c *Cloud) environment(mode string) map[string]string {
	env := map[string]string{}
	for name, value := range c.Template.Environment {
		// The certificate paths are those of Lambda's file system.
		if !strings.HasPrefix(name, "SSL_CERT_") {
			env[name] = cmp.Or(c.Resources[value], value)
		}
	}
	maps.Copy(env, map[string]string{
		"PAIDONCE_STACK":            c.Name,
		"PAIDONCE_MODE":             mode,
		"PAIDONCE_ALERT_EMAIL":      "alerts@example.com",
		"PAIDONCE_LOCAL":            "true",
		"AWS_REGION":                region,
		"AWS_ACCESS_KEY_ID":         credential,
		"AWS_SECRET_ACCESS_KEY":     credential,
		"AWS_EC2_METADATA_DISABLED": "true",
	})
	// Under sam local a function would otherwise keep the template's topic, and call SNS itself.
	env["PAIDONCE_ALERT_TOPIC"] = ""
	for service, variable := range endpointVariables {
		env[variable] = c.router.emulators[service].String()
	}
	return env
}

// Getenv looks a variable up in Env. It suits app.ParseConfig.
func (c *Cloud) Getenv(name string) string { return c.Env[name] }

// Config returns an SDK configuration that reaches these resources. Each wrap
// goes around the transport so far, to watch calls or make them fail.
func (c *Cloud) Config(wraps ...func(http.RoundTripper) http.RoundTripper) aws.Config {
	transport := c.transport
	for _, wrap := range wraps {
		transport = wrap(transport)
	}
	return c.config(transport)
}

func (c *Cloud) config(transport http.RoundTripper) aws.Config {
	return aws.Config{
		Region:       region,
		Credentials:  credentials.NewStaticCredentialsProvider(credential, credential, ""),
		BaseEndpoint: aws.String(c.router.emulators[dynamoService].String()),
		HTTPClient:   &http.Client{Transport: transport},
	}
}

// Close deletes the resources from the emulator. What is in DataDir stays.
func (c *Cloud) Close() error {
	for _, front := range c.fronts {
		front.CloseClientConnections()
		front.Close()
	}
	var closeErr error
	if c.journal != nil {
		closeErr = c.journal.close()
	}
	defer c.router.transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return errors.Join(closeErr, c.remove(ctx))
}
