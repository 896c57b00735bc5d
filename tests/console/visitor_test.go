package console_test

import (
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/paidonce/paidonce/shared/local/scenario"
)

// visitor uses the console over plain HTTP, with cookies, and follows redirects.
type visitor struct {
	t      *testing.T
	base   string
	client *http.Client
}

// page is where a request ended.
type page struct {
	t      *testing.T
	status int
	header http.Header
	// method and address are those of the last request.
	method, address string
	html            string
}

func (s *shop) stranger() *visitor {
	transport := &http.Transport{}
	s.t.Cleanup(transport.CloseIdleConnections)
	return &visitor{s.t, s.URL, &http.Client{Jar: must(cookiejar.New(nil))(s.t), Transport: transport}}
}

func (s *shop) visitor(key string) *visitor {
	s.t.Helper()
	v := s.stranger()
	v.post("/console/sign-in", url.Values{"key": {key}}).is(http.StatusOK, "<h1>Overview")
	return v
}

func (v *visitor) request(method, path string, form url.Values, header http.Header) page {
	v.t.Helper()
	r := must(http.NewRequestWithContext(v.t.Context(), method, v.base+path, strings.NewReader(form.Encode())))(v.t)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	maps.Copy(r.Header, header)
	response, err := v.client.Do(r)
	scenario.Must(v.t, err)
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))(v.t)
	return page{v.t, response.StatusCode, response.Header, response.Request.Method, response.Request.URL.RequestURI(), string(body)}
}

func (v *visitor) get(path string) page {
	v.t.Helper()
	return v.request(http.MethodGet, path, nil, nil)
}

func (v *visitor) post(path string, form url.Values) page {
	v.t.Helper()
	return v.request(http.MethodPost, path, form, nil)
}

// act carries out one of a page's actions, with pairs of names and typed values. It confirms the action if it is asked to.
func (v *visitor) act(p page, title string, typed ...string) page {
	v.t.Helper()
	next := v.begin(p, title, typed...)
	if strings.Contains(next.html, `name="confirmed"`) {
		return v.confirm(next)
	}
	return next
}

// begin sends an action's form, and goes no further.
func (v *visitor) begin(p page, title string, typed ...string) page {
	v.t.Helper()
	return v.send(p.form(title), typed...)
}

func (v *visitor) confirm(p page) page {
	v.t.Helper()
	p.html = p.find(`(?s)(<form class="[^"]*confirm.*?</form>)`)
	return v.send(p)
}

// send posts a form as it stands, but for what is typed.
func (v *visitor) send(f page, typed ...string) page {
	v.t.Helper()
	form := url.Values{}
	for _, input := range regexp.MustCompile(`<input [^>]*?name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(f.html, -1) {
		form.Set(input[1], html.UnescapeString(input[2]))
	}
	for i := 0; i < len(typed); i += 2 {
		form.Set(typed[i], typed[i+1])
	}
	action := html.UnescapeString(f.find(`<form [^>]*?action="([^"]*)"`))
	return v.post(must(must(url.Parse(f.address))(v.t).Parse(action))(v.t).RequestURI(), form)
}

// form is the part of a page that is the first action with a title.
func (p page) form(title string) page {
	p.t.Helper()
	p.html = p.find(`(?s)(<details[^>]*>\s*<summary><strong>` + regexp.QuoteMeta(title) + `</strong>.*?</details>)`)
	return p
}

func (p page) find(pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.html)
	if match == nil {
		p.t.Fatalf("%s has nothing like %s:\n%s", p.address, pattern, p.main())
	}
	return match[1]
}

func (p page) main() string { return p.html[max(0, strings.Index(p.html, "<main")):] }

func (p page) is(status int, texts ...string) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s %s answered %d, want %d:\n%s", p.method, p.address, p.status, status, p.main())
	}
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(p.html), text) {
			p.t.Fatalf("%s lacks %q:\n%s", p.address, text, p.main())
		}
	}
	return p
}

// confirms checks that a form was carried out and redirected to a page that says so.
func (p page) confirms(notice string) page {
	p.t.Helper()
	equal(p.t, "the last request's method", p.is(http.StatusOK, `role="status">`+notice).method, http.MethodGet)
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.html, text) {
			p.t.Errorf("%s has %q:\n%s", p.address, text, p.main())
		}
	}
	return p
}
