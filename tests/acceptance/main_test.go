// Package acceptance tests a whole local stack from outside, through HTTP. It
// runs on the embedded emulator, or on the one that AWS_ENDPOINT_URL names.
package acceptance

import (
	"bytes"
	"context"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/cmd/paidonce/demo"
	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/store"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/shared/local/template"
)

// The shared stages. The one in test mode has no sweeper, so whatever happens there needed none.
var liveStage, testStage *scenario.Scenario

func TestMain(m *testing.M) {
	// These tests mostly wait for the stack's timers. The command line still overrides this.
	check(flag.Set("test.parallel", "12"))
	var err error
	liveStage, err = scenario.Start(context.Background(), local.Options{Mode: event.Live})
	check(err)
	testStage, err = scenario.Start(context.Background(), local.Options{Mode: event.Test})
	check(err)
	testStage.Tap(noSweeper)
	m.Run()
	check(liveStage.Close())
	check(testStage.Close())
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestTheGuidesAcceptanceCases(t *testing.T) {
	t.Parallel()
	s := alone(t, local.Options{Mode: event.Live})
	for _, c := range demo.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			c.Play(within(t, s))
		})
	}
}

func onLive(t scenario.T) *scenario.Shop { return &scenario.Shop{T: t, Scenario: liveStage} }

func onTest(t scenario.T) *scenario.Shop { return &scenario.Shop{T: t, Scenario: testStage} }

func within(t scenario.T, parent *scenario.Shop) *scenario.Shop {
	return &scenario.Shop{T: t, Scenario: parent.Scenario}
}

// alone gives a test a stack of its own.
func alone(t scenario.T, o local.Options) *scenario.Shop {
	t.Helper()
	s, err := scenario.Start(t.Context(), o)
	scenario.Must(t, err)
	t.Cleanup(func() { scenario.Must(t, s.Close()) })
	return &scenario.Shop{T: t, Scenario: s}
}

// unswept is a live stack of the test's own, whose sweeper is stopped.
func unswept(t scenario.T) *scenario.Shop {
	t.Helper()
	s := alone(t, local.Options{Mode: event.Live})
	s.Tap(noSweeper)
	return s
}

func noSweeper(c scenario.Call) scenario.Fate {
	return fateIf(c.Function == template.Sweeper, scenario.KillBefore)
}

func enqueues(c scenario.Call) bool { return c.Operation == "SendMessageBatch" }

func writes(c scenario.Call) bool { return c.Writes("") }

func fateIf(condition bool, fate scenario.Fate) scenario.Fate {
	if condition {
		return fate
	}
	return scenario.Pass
}

// watch records the calls that match. The result returns the operations of those so far that mention some text.
func watch(s *scenario.Shop, matches func(scenario.Call) bool) func(text string) []string {
	var mu sync.Mutex
	var calls []scenario.Call
	s.Tap(func(c scenario.Call) scenario.Fate {
		if matches(c) {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, c)
		}
		return scenario.Pass
	})
	return func(text string) (operations []string) {
		mu.Lock()
		defer mu.Unlock()
		for _, c := range calls {
			if c.Mentions(text) {
				operations = append(operations, c.Operation)
			}
		}
		return operations
	}
}

// instance is another process on the same stack, with caches of its own and the timers and limits of a deployed one.
func instance(s *scenario.Shop, log *slog.Logger) *app.Stack {
	s.Helper()
	config, err := app.ParseConfig(s.Cloud.Getenv)
	scenario.Must(s, err)
	config.Local = false
	return app.Open(config, s.Cloud.Config(s.Wire), log)
}

var silent = slog.New(slog.DiscardHandler)

// answer is an HTTP response as a stranger to our types sees it.
type answer struct {
	Code   int
	Header http.Header
	Body   string
}

func (a answer) text(path string) string { return gjson.Get(a.Body, path).String() }

// try makes a request such as "GET /v1/me" once, with a key if one is given. Headers come in pairs.
func try(s *scenario.Shop, key, request, body string, headers ...string) (answer, error) {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(s.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := s.Admin.HTTP.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(text)}, err
}

// expect is try for a request whose status code is known.
func expect(s *scenario.Shop, code int, key, request, body string, headers ...string) answer {
	s.Helper()
	a, err := try(s, key, request, body, headers...)
	scenario.Must(s, err)
	if a.Code != code {
		s.Fatalf("%.200s: got %d %.500s, want %d", request, a.Code, a.Body, code)
	}
	return a
}

func codes(answers []answer) map[int]int {
	counts := map[int]int{}
	for _, a := range answers {
		counts[a.Code]++
	}
	return counts
}

func wantRefusal(s *scenario.Shop, code int, err error) {
	s.Helper()
	if client.StatusOf(err) != code {
		s.Fatalf("got %v, want status %d", err, code)
	}
}

func wantText(s *scenario.Shop, text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in %.2000s", part, text)
		}
	}
}

func newKey(s *scenario.Shop, role access.Role) wire.Key {
	s.Helper()
	return scenario.Post[wire.Key](s, "/v1/keys", wire.KeyRequest{Name: scenario.ID(string(role) + "-"), Role: role})
}

func resolve(s *scenario.Shop, id string, action ledger.Action) {
	s.Helper()
	scenario.Post[wire.Review](s, "/v1/reviews/"+id+"/resolve", wire.Decision{Action: action, Note: wire.Note{Note: "looked it up"}})
}

func each[T, V any](items []T, field func(T) V) (values []V) {
	for _, item := range items {
		values = append(values, field(item))
	}
	return values
}

// holding scans the raw table for some text, in any letter case and in stored bodies too, and returns the kinds of item that have it.
func holding(s *scenario.Shop, text string) (kinds []store.Kind) {
	s.Helper()
	pages := dynamodb.NewScanPaginator(dynamodb.NewFromConfig(s.Cloud.Config()),
		&dynamodb.ScanInput{TableName: new(s.Cloud.Resources[template.Table]), ConsistentRead: new(true)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(s.Context())
		scenario.Must(s, err)
		for _, item := range page.Items {
			var all []byte
			var key store.Key
			for name, attribute := range item {
				value, ok := attribute.(*types.AttributeValueMemberS)
				if !ok {
					continue
				}
				all = append(all, value.Value...)
				if name == "pk" {
					key = store.Key(value.Value)
				}
				for _, encoded := range gjson.GetMany(value.Value, "bytes", "body.bytes") {
					all, err = base64.StdEncoding.AppendDecode(all, []byte(encoded.String()))
					scenario.Must(s, err)
				}
			}
			if bytes.Contains(bytes.ToLower(all), []byte(strings.ToLower(text))) {
				kinds = append(kinds, key.Kind())
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}
