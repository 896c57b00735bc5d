package faults

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/tests/memaws"
)

// mailDigest is the alert topic.
func (c *call) mailDigest() reply {
	c.digests = append(c.digests, c.form().Get("Message"))
	c.log(c.name, "%s %s", c.text, c.form().Get("Subject"))
	return reply{response: memaws.Response(http.StatusOK, []byte("<PublishResponse><PublishResult/></PublishResponse>"))} //nolint:bodyclose // The caller closes it.
}

// countedReviews finds the lines by which a full digest tells of the reviews that it does not name.
var countedReviews = regexp.MustCompile(`and (\d+) more: paidonce reviews list --reason (\w+)`)

// auditDigests requires that every review reached the alert address, unless it closed itself.
func (w *world) auditDigests() {
	for _, review := range w.untoldBy(strings.Join(w.digests, "\n")) {
		w.violate(nothingDropped, review.Get("order").Str, "no digest told of review %s", short(review.Get("id").Str))
	}
}

// untoldBy returns the reviews that some mails should have told of, and neither name nor count.
func (w *world) untoldBy(mails string) (untold []gjson.Result) {
	counted := map[string]int{}
	for _, line := range countedReviews.FindAllStringSubmatch(mails, -1) {
		counted[line[2]] += must(strconv.Atoi(line[1]))
	}
	for _, key := range slices.Sorted(maps.Keys(w.versions)) {
		id, isReview := strings.CutPrefix(key, "review#")
		if !isReview {
			continue
		}
		review := gjson.Parse(w.stored(key, 0).Text("doc"))
		reason := review.Get("reason").Str
		switch {
		case review.Get("resolution.action").Str == "cause_gone" || strings.Contains(mails, id):
		case counted[reason] > 0:
			counted[reason]--
		default:
			untold = append(untold, review)
		}
	}
	return untold
}

func TestAFullDigestCountsTheReviewsThatItCannotName(t *testing.T) {
	share(t, "210 extra payments", func(t *testing.T) {
		t.Helper()
		w := simulate(t, setting{plan: &script{}}, func(w *world) {
			o := w.newOrder("paddle", manual)
			w.act("merchant", o.register(o.crowdAttempt("link")))
			w.act("buyers", inTurn(o.crowd("link", 211)...))
		})
		total.add(t, w)
		mails := strings.Join(w.digests, "\n")
		if untold := w.untoldBy(strings.Replace(mails, "and 10 more", "and 9 more", 1)); len(untold) != 1 {
			t.Errorf("with a count that is one short, the checker misses %d reviews in\n%s", len(untold), mails)
		}
	})
}
