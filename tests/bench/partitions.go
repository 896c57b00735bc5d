package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/handlers/consumer"
	"github.com/paidonce/paidonce/shared/handlers/dispatcher"
	"github.com/paidonce/paidonce/shared/handlers/receiver"
	"github.com/paidonce/paidonce/shared/local/template"
)

const (
	// rate is the payments a second that the partitions must take.
	rate = 2000
	// A partition's limits, in units a second.
	partitionWrites, partitionReads = 1000, 3000
)

// second records the keys of one second's sales, from registration to delivery.
func (b *bench) second(providerName string, grants []wire.Promise, wholeStory bool) usage {
	r := b.newRig(network{})
	defer r.close()
	s, d := r.inProcess()
	receive, consume, dispatch := receiver.New(s), consumer.New(s), dispatcher.New(s)
	return r.measure(func() {
		each(rate, func(int) {
			sale := newSale(providerName, grants)
			must(d.PutOrder(b.ctx, sale.order, sale.request()))
			bodies := [][]byte{sale.confirmation()}
			if wholeStory {
				bodies = sale.story()
			}
			for _, body := range bodies {
				var request events.APIGatewayV2HTTPRequest
				check(json.Unmarshal(webhook(providerName, body, signingSecret), &request))
				answer := must(receive.Handle(b.ctx, request))
				expect(answer.StatusCode == http.StatusOK, "the receiver answered %s", answer.Body)
				if gjson.Get(answer.Body, "status").Str == "ignored" {
					continue
				}
				for _, delivery := range must(consume.Step(b.ctx, ledger.KindEvent.Key(gjson.Get(answer.Body, "event").Str))) {
					must(dispatch.Step(b.ctx, delivery))
				}
			}
		})
	})
}

// busiest returns the most units that one partition key of an index got.
func busiest(units map[partition]float64, index string) (most float64) {
	for p, n := range units {
		if p.index == index {
			most = max(most, n)
		}
	}
	return most
}

// headroom is the payments a second at which the busiest partition reaches its limit.
func (u usage) headroom() float64 {
	load := busiest(u.readsOf, "") / partitionReads
	for _, units := range u.writesTo {
		load = max(load, units/partitionWrites)
	}
	return rate / load
}

func (b *bench) partitions() []table {
	t := table{{
		fmt.Sprintf("Busiest key at %s sales a second", number(rate)), "Table reads", "Table writes", "`due` writes", "`list` writes", "`owner` writes",
		"Sales a second at the limit",
	}}
	t.add("DynamoDB's limit, in units a second", number(partitionReads), number(partitionWrites), number(partitionWrites), number(partitionWrites), number(partitionWrites), "")
	add := func(name string, u usage) {
		t.add(name, number(busiest(u.readsOf, "")), number(busiest(u.writesTo, "")), number(busiest(u.writesTo, "due")),
			number(busiest(u.writesTo, "list")), number(busiest(u.writesTo, "owner")), number(u.headroom()))
	}
	add("One webhook, three grants", b.second("yolfi", threeGrants, false))
	add("The same and a delivery, all to one destination", b.second("yolfi", delivered, false))
	add("Stripe's whole purchase, and a delivery", b.second("stripe", delivered, true))
	add("BTCPay's whole purchase, and a delivery", b.second("btcpay", delivered, true))
	return []table{t}
}

// limits orders the limits on throughput by the rate of plain sales at which each binds.
func (b *bench) limits() []table {
	u := b.second("yolfi", threeGrants, false)
	r := b.newRig(network{delay: callDelay})
	defer r.close()
	receiver, consumer := r.warmed()
	size := int(r.cloud.Template.Functions[template.Consumer].BatchSize)
	var batches, requests []time.Duration
	for range 5 {
		s := newSale("yolfi", threeGrants)
		requests = append(requests, timed(func() { receiver.serve(r.register(s).webhook(), http.StatusOK) }))
		took, _ := r.grant(receiver, consumer, newSales(size)...)
		batches = append(batches, took)
	}
	working := median(batches).Seconds() / float64(size)
	busy := median(requests).Seconds() + working

	// A sale is two requests, its registration and its webhook. Lambda allows 10 a second for each concurrent execution.
	lambda := func(concurrency float64) float64 { return min(concurrency/busy, 10*concurrency/2) }
	type limit struct {
		name, owner string
		sales       float64
	}
	d := readDeployment()
	parameter := func(name string, perUnit float64) limit {
		return limit{fmt.Sprintf("`%s` of %s", name, number(d.parameter(name))), "template", d.parameter(name) * perUnit}
	}
	limits := []limit{
		parameter("ApiRateLimit", 1), parameter("WebhookRateLimit", 1), parameter("WorkerConcurrency", 1/working),
		{"Lambda concurrency of 10, in some new accounts", "AWS quota", lambda(10)},
		{"Lambda concurrency of 1,000", "AWS quota", lambda(1000)},
		{"4,000 write units a second on a new table", "AWS, grows with use", 4000 / (u.tableWrites / rate)},
		{"40,000 write units a second on a table", "AWS quota", 40_000 / (u.tableWrites / rate)},
		{"10,000 API Gateway requests a second", "AWS quota", 10_000 / 2},
		{"The busiest partition", "fixed", u.headroom()},
	}
	slices.SortStableFunc(limits, func(a, b limit) int { return cmp.Compare(a.sales, b.sales) })
	t := table{{"Limit", "Set by", "Sales a second"}}
	for _, l := range limits {
		t.add(l.name, l.owner, number(l.sales))
	}
	return []table{t}
}
