package personal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidonce/paidonce/shared/domain/personal"
)

func TestAnAddressIsFoundHoweverItIsSurrounded(t *testing.T) {
	t.Parallel()
	for address, texts := range map[string][]string{
		"ann@example.com": {
			"ann@example.com", "Wrote to Ann@Example.com.", "<ann@example.com>", "'ann@example.com'", "ann@example.com's order", "mailto:ann@example.com",
			"bob@example.com,ann@example.com", "https://shop.example/?email=ann%40example.com&x=1", "请联系ann@example.com谢谢", "…ann@example.com -- ok", "...ann@example.com",
		},
		"o'brien@example.com":   {"from o'brien@example.com", "from O’Brien@example.com", "'o'brien@example.com'"},
		"tom&jerry@example.com": {"from tom&jerry@example.com"},
		"ann+shop@example.com":  {"(ann+shop@example.com)", "?email=ann%2Bshop%40example.com"},
		"иван@почта.рф":         {"от Иван@почта.рф."},
	} {
		for _, text := range texts {
			if got := personal.Addresses(text); !slices.Contains(got, address) {
				t.Errorf("%q gives %q, without %s", text, got, address)
			}
		}
	}
}

func TestPartOfAnAddressIsNotThatAddress(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"joann@example.com", "jo.ann@example.com", "o'ann@example.com", "éann@example.com", "ann@example.com.au", "ann@example.community"} {
		if got := personal.Addresses(text); !cmp.Equal(got, []string{text}) {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := personal.Addresses("@ann, 3 @ 5.00, ann@"); got != nil {
		t.Errorf("text with no address gives %q", got)
	}
}

func TestAnIDCountsOnlyInAFieldThatSaysWhatItIs(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("a", 512)
	for body, want := range map[string]personal.Contents{
		`{"type":"paid","currency":"usd","amount":49,"paylinkId":"link_1","customer":{"country":"US"},"user":""}`: {},
		`{"customer":{"id":"user-9"},"meta":{"user_id":7,"orderId":"1001"}}`: {
			Customers: []string{"user-9", "7"}, Orders: []string{"1001"}, ProviderIDs: []string{"user-9"},
		},
		`{"client_reference_id":"a","custom_data":{"order_id":"b"},"order_id":"c"}`: {
			Named: []string{"a", "b"}, Orders: []string{"c"}, ProviderIDs: []string{"a"},
		},
		`{"customer_id":42,"order_id":43,"bill":"BILL-778","short":"B-77889","word":"confirmed","time":17987616001,"url":"https://x.example/1"}`: {
			ProviderIDs: []string{"BILL-778"},
		},
		`{"x":{"order":["a"]}}`:                                 {Orders: []string{"a"}},
		`{"order":[{"id":"a"}]}`:                                {Orders: []string{"a"}, ProviderIDs: []string{"a"}},
		`{"user":"` + longest + `","buyer":"b` + longest + `"}`: {Customers: []string{longest}},
		strings.Repeat(`{"user":`, 32) + `"a"`:                  {Customers: []string{"a"}},
		"\uFEFF" + `{"data":{"invoiceId":"inv_1","payment":["pi_1","pi_2"],"email":"ann\u0040example.com","cut`: {
			Addresses: []string{"ann@example.com"}, ProviderIDs: []string{"inv_1", "pi_1", "pi_2"},
		},
		"not JSON, from ann@example.com":            {Addresses: []string{"ann@example.com"}},
		strings.Repeat(`{"user":`, 100_000) + `"a"`: {},
		`"user"`: {},
	} {
		if diff := cmp.Diff(want, personal.Scan([]byte(body))); diff != "" {
			t.Errorf("%.100s: %s", body, diff)
		}
	}
}

func TestAMailboxHasAtMost254Bytes(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("a", 242) + "@example.com"
	if !personal.IsMailbox(longest) || personal.IsMailbox("a"+longest) {
		t.Errorf("the limit is not %d bytes", len(longest))
	}
}
