package console_test

import (
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/handlers/api"
	"github.com/paidonce/paidonce/shared/local"
	"github.com/paidonce/paidonce/tests/memstack"
)

const (
	defaultDomain = "abc123.execute-api.eu-west-1.amazonaws.com"
	customDomain  = "pay.example.com"
)

// httpAPI hands each request to the API function's handler as the JSON of payload format 2.0, and opens no socket.
// It follows AWS's description of that format, and published captures for the decoded path and its cut at a question mark.
// It shares no code with the local stack's gateway or the SDK's types.
type httpAPI struct {
	function lambda.Handler
	// answer is the function's latest, as it was sent.
	answer gjson.Result
}

// behindGateway returns a browser at a domain of a deployed stack.
func behindGateway(t *testing.T, stack *app.Stack, domain string) (*visitor, *httpAPI) {
	t.Helper()
	gateway := &httpAPI{function: app.Handle(api.New(stack).Handle)}
	return &visitor{t, "https://" + domain, &http.Client{Jar: must(cookiejar.New(nil))(t), Transport: gateway}}, gateway
}

func (g *httpAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	payload, err := eventFor(r)
	if err != nil {
		return nil, err
	}
	answer, err := g.function.Invoke(r.Context(), payload)
	if err != nil {
		return nil, err
	}
	g.answer = gjson.ParseBytes(answer)
	response := &http.Response{StatusCode: int(g.answer.Get("statusCode").Int()), Header: http.Header{}, Request: r}
	for name, value := range g.answer.Get("headers").Map() {
		if strings.EqualFold(name, "Set-Cookie") || strings.ContainsFunc(value.Str, func(c rune) bool { return c < ' ' || c > '~' }) {
			return nil, fmt.Errorf("the header %s: %q would not reach a browser whole", name, value.Str)
		}
		response.Header.Set(name, value.Str)
	}
	for _, cookie := range g.answer.Get("cookies").Array() {
		response.Header.Add("Set-Cookie", cookie.Str)
	}
	var body io.Reader = strings.NewReader(g.answer.Get("body").Str)
	if g.answer.Get("isBase64Encoded").Bool() {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	response.Body = io.NopCloser(body)
	return response, nil
}

// eventFor decodes the path, but not the query. Header names are in lower case, cookies have a field of their own, and a form is in base64.
func eventFor(r *http.Request) ([]byte, error) {
	type object = map[string]any
	path, _, _ := strings.Cut(r.URL.Path, "?")
	headers := map[string]string{"host": r.URL.Host, "x-forwarded-for": "192.0.2.1", "x-forwarded-port": "443", "x-forwarded-proto": "https"}
	e := object{
		"version": "2.0", "routeKey": "$default", "rawPath": path, "rawQueryString": r.URL.RawQuery, "headers": headers, "isBase64Encoded": false,
		"requestContext": object{
			"accountId": "123456789012", "apiId": "abc123", "domainName": r.URL.Host, "domainPrefix": strings.Split(r.URL.Host, ".")[0],
			"http":      object{"method": r.Method, "path": path, "protocol": "HTTP/1.1", "sourceIp": "192.0.2.1", "userAgent": "a browser"},
			"requestId": "id", "routeKey": "$default", "stage": "$default", "time": "12/Mar/2026:19:03:58 +0000", "timeEpoch": 1773342238000,
		},
	}
	for name, values := range r.Header {
		if name == "Cookie" {
			e["cookies"] = strings.Split(strings.Join(values, "; "), "; ")
		} else {
			headers[strings.ToLower(name)] = strings.Join(values, ",")
		}
	}
	if r.Body != nil && r.ContentLength > 0 {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		e["body"], e["isBase64Encoded"] = base64.StdEncoding.EncodeToString(body), true
	}
	return json.Marshal(e)
}

func (v *visitor) signIn(key string) page {
	v.t.Helper()
	return v.post("/console/sign-in", url.Values{"key": {key}}).is(http.StatusOK, "<h1>Overview")
}

func TestBehindTheGatewayEachCookieTravelsInItsOwnEntry(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	v, gateway := behindGateway(t, s.deployed(), customDomain)
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	v.post("/console/sign-in", url.Values{"key": {s.APIKey}}).is(http.StatusSeeOther)
	equal(t, "the cookies of a sign-in", len(gateway.answer.Get("cookies").Array()), 1)
	c := must(http.ParseSetCookie(gateway.answer.Get("cookies.0").Str))(t)
	if !strings.HasPrefix(c.Name, "__Host-") || !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Path != "/" || c.Domain != "" || c.MaxAge != 12*60*60 {
		t.Errorf("the cookie is %s", c)
	}
	if strings.Contains(c.Value+string(must(base64.RawURLEncoding.DecodeString(c.Value))(t)), s.APIKey) {
		t.Error("the cookie shows the key")
	}

	// The shop's other sites may set cookies for the whole domain, and none of those can stand in for ours.
	session := c.Name + "=" + c.Value
	for cookies, want := range map[string]int{
		`_ga=GA1.2; consent={"a":1,"b":"é"}; bare; ` + session + "; last=1": http.StatusOK,
		"other=1," + session:                   http.StatusSeeOther,
		strings.TrimPrefix(session, "__Host-"): http.StatusSeeOther,
	} {
		other, _ := behindGateway(t, s.deployed(), customDomain)
		other.client.CheckRedirect = v.client.CheckRedirect
		other.request(http.MethodGet, "/console/orders", nil, http.Header{"Cookie": {cookies}}).is(want)
	}

	v.post("/console/sign-out", nil).is(http.StatusSeeOther)
	equal(t, "the cookies of a sign-out", len(gateway.answer.Get("cookies").Array()), 2)
	v.get("/console/sign-in").is(http.StatusOK, "You are signed out.")
	v.get("/console/sign-in").is(http.StatusOK).lacks("You are signed out.")
	equal(t, "the cookies that the browser keeps", len(v.client.Jar.Cookies(must(url.Parse(v.base))(t))), 0)
}

func TestBehindTheGatewayOnlyAFormFromTheSameOriginIsTaken(t *testing.T) {
	t.Parallel()
	s := openShop(t, local.Options{})
	s.sell("1001", "user-9", credits)
	const note = "100% sûr: a+b & c=d; 返金"
	for domain, otherDomain := range map[string]string{defaultDomain: customDomain, customDomain: defaultDomain} {
		v, _ := behindGateway(t, s.deployed(), domain)
		v.signIn(s.APIKey).is(http.StatusOK, v.base+"/webhooks/yolfi")
		before := s.credits()
		adjust := func(header http.Header) page {
			t.Helper()
			from := *v
			from.client = &http.Client{Jar: v.client.Jar, Transport: withHeader{v.client.Transport, header}}
			return from.act(v.get("/console/customers/user-9"), "Adjust credits", "amount", "1", "note", note)
		}
		for _, header := range []http.Header{
			{"Sec-Fetch-Site": {"cross-site"}, "Origin": {"https://evil.example"}},
			{"Sec-Fetch-Site": {"same-site"}, "Origin": {"https://shop.example.com"}},
			{"Sec-Fetch-Site": {"same-origin", "cross-site"}},
			{"Origin": {"https://" + otherDomain}},
			{"Origin": {"https://other.execute-api.eu-west-1.amazonaws.com"}, "X-Forwarded-Host": {"other.execute-api.eu-west-1.amazonaws.com"}},
			{"Origin": {v.base + ".evil.example"}},
			{"Origin": {"null"}},
		} {
			adjust(header).is(http.StatusForbidden, "another site").lacks("sûr")
		}
		equal(t, "the credits after forms from elsewhere", s.credits(), before)
		adjust(http.Header{"Sec-Fetch-Site": {"same-origin"}, "Origin": {v.base}}).is(http.StatusOK, note)
		adjust(http.Header{"Origin": {v.base}}).is(http.StatusOK, note)
		equal(t, "the credits after its own two forms", s.credits(), before+2)
		v.request(http.MethodGet, "/console/orders/1001", nil, http.Header{"Sec-Fetch-Site": {"cross-site"}}).is(http.StatusOK, "<h1>1001")
	}
}

// withHeader adds some headers to each request.
type withHeader struct {
	next   http.RoundTripper
	header http.Header
}

func (w withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, w.header)
	return w.next.RoundTrip(r)
}

// oddIDs has every ASCII character that an id may hold, at its start, within it and at its end, and some others.
func oddIDs() []string {
	const alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	ids := []string{alphanumeric, "a..b", "..a", `..\x`, "a;b=c", "{id}", "&amp;", "https:x", "注文1", "e\u0301", "é", "🎁", "שלום", "a\uFFFDb", strings.Repeat("🎁", 128)}
	for c := '!'; c <= '~'; c++ {
		id := fmt.Sprintf("%ca%[1]cb%[1]c", c)
		if !strings.ContainsRune(alphanumeric, c) && ledger.CheckID("id", id) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestBehindTheGatewayEveryIDLeadsToItsOwnPageAndBack(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	v, _ := behindGateway(t, s.deployed(), defaultDomain)
	for i, id := range oddIDs() {
		s.put(id, wire.OrderRequest{Free: true, Customer: id, Terms: wire.Terms{Grants: []wire.Promise{credits}}})
		address, heading := "/console/orders/"+url.PathEscape(id), "<h1>"+id+"</h1>"

		// A link in a ticket survives the sign-in.
		v.client.Jar = must(cookiejar.New(nil))(t)
		next := v.get(address).is(http.StatusOK, "<h1>Sign in").attribute(`name="next" value`)
		order := v.post("/console/sign-in", url.Values{"key": {s.APIKey}, "next": {next}}).is(http.StatusOK, heading, `"kind">Order`)

		customer := v.get(order.attribute(`Customer</dt><dd><a href`)).is(http.StatusOK, heading)
		note := fmt.Sprint("note ", i)
		after := v.act(customer, "Adjust credits", "amount", "1", "note", note).is(http.StatusOK, heading, note, `role="status"`)
		v.get(after.attribute(`<td class="lead"><a href`)).is(http.StatusOK, heading, `"kind">Order`)
		v.get("/console/search?q="+url.QueryEscape(id)).is(http.StatusOK, id).lacks("Nothing found")
	}
}

func TestBehindTheGatewayAPathThatIsNoIDOpensNoOtherRecord(t *testing.T) {
	t.Parallel()
	s := emptyShop(t, local.Options{})
	s.put("A", wire.OrderRequest{Free: true, Terms: wire.Terms{Grants: []wire.Promise{license}}})
	v, _ := behindGateway(t, s.deployed(), defaultDomain)
	v.signIn(s.APIKey)
	for rest, want := range map[string]int{
		"%2541": http.StatusUnprocessableEntity, "100%25": http.StatusUnprocessableEntity, "A%23x": http.StatusUnprocessableEntity,
		"A%20": http.StatusUnprocessableEntity, "A%00": http.StatusUnprocessableEntity, "A%0D%0AX:y": http.StatusUnprocessableEntity, "...": http.StatusUnprocessableEntity,
		"A%2Fx": http.StatusNotFound, "A+": http.StatusNotFound,
		"%2E": http.StatusOK, "%2E%2E": http.StatusOK, "%2E%2E%2F%2Forders": http.StatusOK,
	} {
		p := v.get("/console/orders/" + rest).is(want).lacks("<h1>A</h1>")
		equal(t, "the type of the answer to "+rest, p.header.Get("Content-Type"), "text/html; charset=utf-8")
	}
	v.get("/console/orders/%41").is(http.StatusOK, "<h1>A</h1>")
}

func TestATableThatCannotBeUsedGivesAPageAndNoJSON(t *testing.T) {
	t.Parallel()
	down := memstack.Open(t)
	down.Fault = func(string) string { return "ResourceNotFoundException" }
	v, _ := behindGateway(t, down.Process(down), defaultDomain)
	p := v.get("/console/orders").is(http.StatusServiceUnavailable, "<h1>The stack is having trouble")
	v.get(p.find(`href="([^"]*console\.css)"`)).is(http.StatusOK)

	s := emptyShop(t, local.Options{})
	s.visitor(s.APIKey)
	config := s.deployed().Config
	config.Mode = event.Live
	v, _ = behindGateway(t, app.Open(config, s.Cloud.Config(), slog.New(slog.DiscardHandler)), defaultDomain)
	v.post("/console/sign-in", url.Values{"key": {s.APIKey}}).is(http.StatusServiceUnavailable, "<h1>The stack is having trouble", "refuses to serve a table of test orders")
}

// attribute returns the value of the first attribute that a pattern ends with.
func (p page) attribute(pattern string) string {
	p.t.Helper()
	return html.UnescapeString(p.find(pattern + `="([^"]*)"`))
}
