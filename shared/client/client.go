// Package client calls a stack's API. Requests and answers are the types of package wire.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/app/wire"
)

// Client is one key at one stack.
type Client struct {
	URL, Key string
	HTTP     *http.Client
}

// New makes a client that follows no redirect, so its key goes nowhere else.
func New(baseURL, key string) *Client {
	return &Client{URL: strings.TrimRight(baseURL, "/"), Key: key, HTTP: &http.Client{
		Timeout:       35 * time.Second,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, ForceAttemptHTTP2: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Problem is an answer other than 200, or the one that a request would get if it could be sent.
type Problem struct { //nolint:errname // It is RFC 9457's word.
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Errors are the faults that Detail sums up, if they are in fields.
	Errors []Fault `json:"errors"`
}

// Fault is what is wrong with one field of a request.
type Fault struct {
	Location string `json:"location"`
	Message  string `json:"message"`
}

func (p *Problem) Error() string {
	return fmt.Sprintf("%s (%d %s)", p.Detail, p.Status, http.StatusText(p.Status))
}

// StatusOf is the status of a Problem, or 0 for any other error.
func StatusOf(err error) int {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Status
	}
	return 0
}

// Request is one call. Path is escaped already, and may hold a query.
type Request struct {
	Method, Path string
	Header       map[string]string
	Body         []byte
}

// Send makes a request once and returns the body of a 200.
func (c *Client) Send(ctx context.Context, r Request) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, c.URL+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(r.Path, "/v1/") {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for name, value := range r.Header {
		req.Header.Set(name, value)
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode == http.StatusOK {
		return body, err
	}
	problem := &Problem{Detail: "the answer is not from Paidonce"}
	_ = json.Unmarshal(body, problem) // A gateway's own errors have another form.
	problem.Status = resp.StatusCode
	return nil, problem
}

// Do makes a request and decodes its answer. It repeats one that was throttled or met an outage, as the API allows.
func Do[V any](ctx context.Context, c *Client, r Request) (V, error) {
	var view V
	if err := checkPath(r.Path); err != nil {
		return view, err
	}
	for attempt := 0; ; attempt++ {
		body, err := c.Send(ctx, r)
		if err == nil {
			err = json.Unmarshal(body, &view)
			return view, err
		}
		if attempt == maxRetries || !isTemporary(err) {
			return view, err
		}
		select {
		case <-time.After(200 * time.Millisecond << attempt):
		case <-ctx.Done():
			return view, err
		}
	}
}

// maxRetries bounds how often Do repeats a request.
const maxRetries = 5

func isTemporary(err error) bool {
	status := StatusOf(err)
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// Get reads a path.
func Get[V any](ctx context.Context, c *Client, path string) (V, error) {
	return Do[V](ctx, c, Request{Method: http.MethodGet, Path: path})
}

// Call sends a body as JSON.
func Call[V, B any](ctx context.Context, c *Client, r Request, body B) (view V, err error) {
	r.Body, err = json.Marshal(body)
	if err != nil {
		return view, err
	}
	return Do[V](ctx, c, r)
}

// Put is Call with PUT and no headers.
func Put[V, B any](ctx context.Context, c *Client, path string, body B) (V, error) {
	return Call[V](ctx, c, Request{Method: http.MethodPut, Path: path}, body)
}

// PutIf is Put on a precondition. If that does not hold, the error's status is 412.
func PutIf[V, B any](ctx context.Context, c *Client, path string, expect wire.Precondition, body B) (V, error) {
	return Call[V](ctx, c, Request{Method: http.MethodPut, Path: path, Header: expect.Header()}, body)
}

// Post is Call with POST and no headers.
func Post[V, B any](ctx context.Context, c *Client, path string, body B) (V, error) {
	return Call[V](ctx, c, Request{Method: http.MethodPost, Path: path}, body)
}

// All yields every item of a list, a page at a time, and ends after an error.
func All[V any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[V, error] {
	return func(yield func(V, error) bool) {
		paged := url.Values{}
		maps.Copy(paged, query)
		for {
			page, err := Get[wire.Page[V]](ctx, c, path+"?"+paged.Encode())
			if err != nil {
				yield(*new(V), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			paged.Set("cursor", page.Next)
		}
	}
}
