package faults

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/local/template"
)

// The operations that the fault layer knows. Of the last three, two go to a destination and one to a provider.
const (
	read      = "BatchGetItem"
	query     = "Query"
	put       = "PutItem"
	transact  = "TransactWriteItems"
	send      = "SendMessageBatch"
	getSecret = "GetSecretValue"
	putSecret = "PutSecretValue"
	publish   = "Publish"
	post      = http.MethodPost
	ask       = http.MethodGet
	pull      = "pull"
)

// call is one request from a function to AWS, a destination or a provider.
type call struct {
	*invocation
	op, target string
	request    *http.Request
	body       []byte
	// keys are the items, messages or index partition that it names.
	keys  []string
	needs []template.Permission
	text  string
	// replies has room for the one reply, so that nobody waits for a caller who has given up.
	replies chan reply
}

// branches reports whether the call's order against another worker's can matter to an order. No rule reads the notes of an endpoint's health.
func (c *call) branches() bool {
	isNote := len(c.keys) > 0 && strings.Contains(c.keys[0], "rejections#")
	return c.op != send && c.op != getSecret && !isNote && !slices.Equal(c.keys, []string{modeKey})
}

type reply struct {
	response *http.Response
	err      error
}

var errGone = errors.New("the caller is gone")

// faultLayer is every function's HTTP client. It parks each request until the scheduler deals with it.
type faultLayer struct{ toProviders bool }

func (f faultLayer) Do(r *http.Request) (*http.Response, error) { return f.RoundTrip(r) }

func (f faultLayer) RoundTrip(r *http.Request) (*http.Response, error) {
	inv, _ := r.Context().Value(invocationKey{}).(*invocation)
	if over(r.Context()) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	if over(inv.life) {
		return nil, errGone
	}
	c := &call{invocation: inv, op: r.Method, target: r.Header.Get("X-Amz-Target"), request: r, replies: make(chan reply, 1)}
	if r.Body != nil {
		c.body = must(io.ReadAll(r.Body))
	}
	if f.toProviders {
		c.op = pull
	} else if c.form().Get("Action") == publish {
		c.op = publish
	}
	c.describe()
	inv.park(&step{actor: inv.actor, name: c.text, call: c, branches: c.branches(), run: c.happen})
	select {
	case got := <-c.replies:
		return got.response, got.err
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// form returns the fields of a request to SNS, and none for any other.
func (c *call) form() url.Values {
	if c.request.Header.Get("Content-Type") != "application/x-www-form-urlencoded" {
		return nil
	}
	return must(url.ParseQuery(string(c.body)))
}

// describe finds what a request names, and the permissions that IAM would ask of it.
func (c *call) describe() {
	if c.target != "" {
		_, c.op, _ = strings.Cut(c.target, ".")
	}
	body, subject := gjson.Parse(string(c.body)), ""
	need := func(action, resource string) {
		if p := (template.Permission{Action: action, Resource: resource}); !slices.Contains(c.needs, p) {
			c.needs = append(c.needs, p)
		}
	}
	switch c.op {
	case read:
		for table, wanted := range body.Get("RequestItems").ForEach {
			need("dynamodb:BatchGetItem", table.Str)
			for _, key := range wanted.Get("Keys").ForEach {
				c.keys = append(c.keys, key.Get("pk.S").Str)
			}
		}
	case query:
		need("dynamodb:Query", body.Get("TableName").Str+"/index/"+body.Get("IndexName").Str)
		c.keys = []string{body.Get("ExpressionAttributeValues.:p.S").Str}
	case "Scan":
		need("dynamodb:Scan", body.Get("TableName").Str)
	case put:
		need("dynamodb:PutItem", body.Get("TableName").Str)
		c.keys = []string{body.Get("Item.pk.S").Str}
	case transact:
		for _, action := range body.Get("TransactItems").ForEach {
			for kind, write := range action.ForEach {
				need("dynamodb:"+kind.Str+"Item", write.Get("TableName").Str)
				c.keys = append(c.keys, write.Get("Item.pk.S").Str)
				if kind.Str == "ConditionCheck" {
					c.keys[len(c.keys)-1] = "?" + write.Get("Key.pk.S").Str
				}
			}
		}
	case send:
		need("sqs:SendMessage", path.Base(body.Get("QueueUrl").Str))
		for _, entry := range body.Get("Entries").ForEach {
			c.keys = append(c.keys, entry.Get("MessageBody").Str)
		}
	case getSecret, putSecret:
		subject = " " + strings.TrimPrefix(body.Get("SecretId").Str, secretARN)
		need("secretsmanager:"+c.op, subject[1:])
	case publish:
		need("sns:Publish", c.form().Get("TopicArn"))
	case pull:
		asked := c.request.URL.Query()
		asked.Del("types[]")
		asked.Del("event_type")
		subject = " " + providerAt(c.request) + c.request.URL.Path + " " + asked.Encode()
	case post, ask:
		subject = " " + strings.Join(strings.Fields(strings.Join([]string{
			strings.Split(c.request.URL.Path, "/")[1], short(c.request.Header.Get("Webhook-Id")),
			body.Get("type").Str, body.Get("data.order").Str, body.Get("data.customer").Str,
		}, " ")), " ")
	default:
		need(c.target, "an operation that the simulation does not know")
	}
	c.text = c.op + subject
	for _, key := range c.keys {
		c.text += " " + short(key)
	}
}

// short cuts the digests in a key down to what tells them apart.
func short(key string) string {
	if strings.HasPrefix(key, "entry#") {
		return "entry" // The rest is random.
	}
	var text strings.Builder
	run := 0
	for _, r := range key {
		run++
		if r == '#' || r == '_' || r == '-' {
			run = 0
		}
		if run <= len("subscription") {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// used is every permission that each function has needed in this process.
var used = map[string]map[template.Permission]bool{}

// sending checks a call at the moment that its function makes it.
func (w *world) sending(c *call) {
	if used[c.function] == nil {
		used[c.function] = map[template.Permission]bool{}
	}
	for _, p := range c.needs {
		used[c.function][p] = true
		if !slices.Contains(deployed().Functions[c.function].Permissions, p) {
			w.violate(unexpected, c.name, "the role of %s does not allow %s on %s", c.function, p.Action, p.Resource)
		}
	}
	w.checkKeys(c)
	if c.op == post {
		w.attempted(c.request, c.body)
	}
}
