package service

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/providers/adapter"
)

// This file picks the id out of what a buyer wrote.

// readingsOf returns the texts that a query may mean: itself, and the id in it if that is something else.
// It leaves out a text that cannot be an id.
func readingsOf(query string) []string {
	readings := slices.Compact([]string{query, idIn(query)})
	return slices.DeleteFunc(readings, func(text string) bool { return !canBeID(text) })
}

// canBeID tries both bounds, since a provider's id is bounded in bytes and a merchant's in characters.
func canBeID(text string) bool { return adapter.Printable(text) || ledger.CheckID("q", text) == nil }

// label matches a word that only says what kind of id follows, such as "Order" or "no.".
var label = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(my|order|invoice|receipt|payment|transaction|refund|dispute|subscription|event|customer|account|user|` +
		`licen[cs]e|key|e-?mail|mailto|ref|reference|id|number|no|nr|is)\.?[\s\p{Zs}:#]`)
})

// idIn strips a text of what people put around an id: punctuation, labels, a name before an address, or the rest of a buyer's URL.
func idIn(text string) string {
	if _, address, named := strings.Cut(text, "<"); named && strings.Contains(address, "@") {
		text = address
	}
	text = strings.TrimFunc(text, surroundsID)
	for label().MatchString(text) {
		text = strings.TrimFunc(label().ReplaceAllString(text, ""), surroundsID)
	}
	if id, ok := idInURL(text); ok {
		return id
	}
	return text
}

// surroundsID reports whether a character at either end of a text is more likely the sentence's than the id's.
func surroundsID(r rune) bool {
	return unicode.In(r, unicode.White_Space, unicode.Quotation_Mark, unicode.Cf) || strings.ContainsRune("#№.,;:!?()[]<>`*", r)
}

// idInURL returns the order of a status URL, or the checkout of a thank-you page's URL.
func idInURL(text string) (id string, ok bool) {
	address, err := url.Parse(text)
	if err != nil {
		return "", false
	}
	if _, token, isStatus := strings.Cut(address.Path, "/status/"); isStatus {
		return ledger.OrderInStatusToken(token)
	}
	_, rest, _ := strings.Cut(address.Path, "/thanks/")
	_, reference, _ := strings.Cut(rest, "/")
	return reference, reference != ""
}
