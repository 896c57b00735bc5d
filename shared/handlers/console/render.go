package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/event"
)

//go:embed templates assets
var files embed.FS

var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"asset": assetURL, "link": link, "paymentLink": paymentLink,
		"entryLink": entryLink, "entryPaymentLink": entryPaymentLink, "entryTitle": entryTitle,
		"words": words, "tone": tone, "count": count, "ago": ago, "stamp": stamp, "period": period,
	}).ParseFS(files, "templates/*.html")
})

// frame is what every page has around it.
type frame struct {
	wire.Identity
	Title, Section, Query string
	Notice                string
	Back                  *wayBack
	// Stray is the error of a form that is no longer on the page, and Note what was typed into it.
	Stray, Note string
}

// render writes a whole page or nothing.
func render[T any](req *request, name, title string, page T) error {
	set, err := templates()
	if err != nil {
		return err
	}
	f := frame{Identity: req.service.Identity(), Title: title, Query: req.query("q"), Notice: req.takeNotice()}
	f.Back = req.wayBack()
	status := http.StatusOK
	f.Section, _, _ = strings.Cut(strings.TrimPrefix(req.r.URL.Path, home), "/")
	if t := req.failure; t != nil {
		status = t.Status
		if !t.shown {
			f.Stray = t.Message
			f.Note = req.posted("note")
		}
	}
	var html bytes.Buffer
	if err := set.ExecuteTemplate(&html, name, struct {
		frame
		Page T
	}{f, page}); err != nil {
		return fmt.Errorf("render %s: %w", name, err)
	}
	req.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	req.w.WriteHeader(status)
	_, _ = html.WriteTo(req.w) // The browser has gone if this fails.
	return nil
}

type asset struct {
	// hashed is its name with a digest of its content, which may be cached for good.
	hashed string
	body   []byte
}

var assets = sync.OnceValue(func() map[string]asset {
	all := map[string]asset{}
	names, _ := fs.Glob(files, "assets/*") // Embedded files cannot fail to be read.
	for _, name := range names {
		body, _ := files.ReadFile(name)
		all[path.Base(name)] = asset{event.Digest(string(body))[:10] + "." + path.Base(name), body}
	}
	return all
})

func assetURL(name string) string { return home + "assets/" + assets()[name].hashed }

func serveAsset(req *request) error {
	_, name, _ := strings.Cut(req.r.PathValue("name"), ".")
	a := assets()[name]
	if a.hashed != req.r.PathValue("name") {
		return errNoPage
	}
	req.w.Header().Set("Content-Type", map[string]string{".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}[path.Ext(name)])
	req.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	_, _ = req.w.Write(a.body) // The browser has gone if this fails.
	return nil
}
