package main

import (
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/providers"
)

// grant has a consumer finish some new sales in one batch, and returns its time and calls.
func (r *rig) grant(receiver, consumer *function, sales ...sale) (took time.Duration, t trace) {
	var messages []string
	for _, s := range sales {
		messages = append(messages, r.receive(receiver, r.register(s).webhook()).messages()...)
	}
	t = r.watch(func() { took = timed(func() { consumer.finish(messages...) }) })
	for _, s := range sales {
		r.fulfilled(s)
	}
	return took, t
}

// warmed starts a receiver and a consumer, and takes them past their first sales, in which each also reads the table's mode
// and the consumer notes each endpoint's health.
func (r *rig) warmed() (receiver, consumer *function) {
	receiver = r.function("receiver")
	consumer = r.function("consumer")
	for _, name := range providers.Names() {
		r.grant(receiver, consumer, newSale(name, threeGrants))
	}
	return receiver, consumer
}

func (b *bench) calls() []table {
	r := b.newRig(network{delay: callDelay})
	defer r.close()
	receiver, consumer := r.warmed()
	serial := table{{"From queue to grant", "Serial calls", "Operations"}}
	for _, name := range providers.Names() {
		_, t := r.grant(receiver, consumer, newSale(name, threeGrants))
		serial.add(name, number(t.serial()), strings.Join(t.operations(), ", "))
	}

	took, calls := map[int][]time.Duration{}, map[int]int{}
	for range b.samples(21) {
		for _, size := range []int{1, 10} {
			d, t := r.grant(receiver, consumer, newSales(size)...)
			took[size], calls[size] = append(took[size], d), len(t)
		}
	}
	batches := table{{"Unrelated orders in a batch", "Time", "Against one", "Calls"}}
	for _, size := range []int{1, 10} {
		batches.add(number(size), ms(median(took[size])), times(median(took[size]), median(took[1])), number(calls[size]))
	}
	return []table{serial, batches}
}
