package faults

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
	"github.com/paidonce/paidonce/shared/providers/sample"
	"github.com/paidonce/paidonce/tests/memaws"
)

const (
	adminKey      = "the-admin-key-of-the-simulation"
	signingSecret = "whsec_c2lnbnMgaW4gYm90aCBkaXJlY3Rpb25z"
	secretARN     = "arn:aws:secretsmanager:us-east-1:000000000000:secret:"
)

// config is a deployed live stack whose resources are named for their logical ids.
var config = app.Config{
	Name: "simulated", Mode: event.Live, AlertEmail: "alerts@example.com", AlertTopic: template.AlertTopic,
	Table: template.Table, EventQueue: "http://127.0.0.1/0/" + template.EventQueue, DeliveryQueue: "http://127.0.0.1/0/" + template.DeliveryQueue,
	EndpointsSecret: secretARN + template.EndpointsSecret, DestinationsSecret: secretARN + template.DestinationsSecret, AdminKeySecret: secretARN + template.AdminKeySecret,
	PullQueue: "http://127.0.0.1/0/" + template.PullQueue, ConnectionsSecret: secretARN + template.ConnectionsSecret, SeedSecret: secretARN + template.SeedSecret,
}

// sharedAccount is an endpoint whose unmatched payments have no deadline, so one that misses its wake-up is lost.
const sharedAccount = "shared"

// endpoints also has one for each provider, under the provider's name.
var endpoints = sync.OnceValue(func() map[string]providers.Endpoint {
	all := map[string]providers.Endpoint{}
	for _, name := range providers.Names() {
		all[name] = providers.Endpoint{Provider: name, Account: "shop"}
	}
	custom := sample.Custom()
	maps.Copy(custom.Fields.Statuses, map[string]string{"short": "partial", "late": "late", "expired": "failed", "returned": "refunded"})
	all["custom"], all[sharedAccount] = custom, providers.Endpoint{Provider: "yolfi", Account: "mall", Shared: true}
	return all
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var configuredSecrets map[string]string

// configured returns the secrets of a stack that was given its endpoints and destinations through the API.
func configured(t *testing.T) map[string]string {
	t.Helper()
	if configuredSecrets != nil {
		return configuredSecrets
	}
	secrets := map[string]string{
		template.EndpointsSecret: "{}", template.DestinationsSecret: "{}", template.ConnectionsSecret: "{}",
		template.AdminKeySecret: adminKey, template.SeedSecret: "the-seed-of-the-simulation",
	}
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, setting{plan: &script{}}, secrets)
		w.act("admin", func(a *actor) {
			for name, e := range endpoints() {
				a.api("PUT /v1/endpoints/"+name, fmt.Sprintf(`{"secret":%q,%s`, signingSecret, must(json.Marshal(e))[1:]))
			}
			for _, name := range unchanging {
				configure(name, name)(a)
			}
			configure(changing, idempotent)(a)
		})
		w.retire()
		if len(w.violations) > 0 {
			t.Fatal(w.story())
		}
		for id := range secrets {
			secrets[id] = w.direct("secretsmanager.GetSecretValue", `{"SecretId":"`+secretARN+id+`"}`).Get("SecretString").Str
		}
	})
	configuredSecrets = secrets
	return secrets
}

var createTable = sync.OnceValue(func() string {
	table := deployed().Table
	table.TableName = &config.Table
	return string(must(json.Marshal(table, json.OmitZeroStructFields(true))))
})

// modeKey is where the table records its mode. It is written once, so the order of its reads does not matter.
const modeKey = "table#self"

func (w *world) provision(secrets map[string]string) {
	w.cloud = &memaws.Server{Observe: w.observe}
	w.direct("DynamoDB_20120810.CreateTable", createTable())
	if !w.newTable {
		w.direct("DynamoDB_20120810.PutItem", fmt.Sprintf(`{"TableName":%q,"Item":{"pk":{"S":%q},"v":{"S":"1"},"f":{"N":"2"},"doc":{"S":%q}}}`,
			config.Table, modeKey, `{"mode":"live"}`))
	}
	for _, id := range []string{template.EventQueue, template.DeliveryQueue, template.PullQueue} {
		w.direct("AmazonSQS.CreateQueue", `{"QueueName":"`+id+`"}`)
	}
	w.settingsStored(secrets[template.DestinationsSecret])
	for id, value := range secrets {
		w.direct("secretsmanager.CreateSecret", fmt.Sprintf(`{"Name":%q,"SecretString":%q}`, id, value))
	}
}

func (w *world) direct(target, body string) gjson.Result {
	status, answer := w.cloud.Do(w.t.Context(), target, []byte(body))
	if status != http.StatusOK {
		w.t.Fatalf("%s: %s", target, answer)
	}
	return gjson.ParseBytes(answer)
}

// observe follows the table, and shows the checker each commit.
func (w *world) observe(c memaws.Call) {
	if c.Error == "ValidationException" {
		w.violate(unexpected, "", "AWS would refuse a %s as invalid", c.Operation)
	}
	written := slices.DeleteFunc(c.Items, func(a memaws.Access) bool { return a.New == "" })
	for _, a := range written {
		if len(w.accounts) > 0 {
			w.checkNoKey(short(a.Key), "an item", plainText(a.New))
		}
		w.versions[a.Key] = append(w.versions[a.Key], a.New)
		w.writtenAt[a.Key] = append(w.writtenAt[a.Key], time.Now())
		delete(w.due, a.Key)
		if due, _, ok := strings.Cut(a.New.Text("due_at"), "#"); ok {
			w.due[a.Key] = time.UnixMilli(must(strconv.ParseInt(due, 10, 64)))
		}
	}
	w.committed(written)
}

// stored returns an item as it was some writes ago. It is empty if it was absent.
func (w *world) stored(key string, ago int) memaws.Item {
	if versions := w.versions[key]; ago < len(versions) {
		return versions[len(versions)-1-ago]
	}
	return ""
}

// holdsWork reports whether anything is in a partition of the due index.
func (w *world) holdsWork(partition string) bool {
	for key := range w.due {
		if w.stored(key, 0).Text("due_shard") == partition {
			return true
		}
	}
	return false
}
