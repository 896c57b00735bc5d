package main

import (
	"bytes"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers"
)

const (
	million  = 1e6
	gigabyte = 1 << 30
	// logOverhead is what CloudWatch adds to each line.
	logOverhead = 26
)

// charge is a line of AWS's bill, at its list price in us-east-1 with no free tier.
type charge struct {
	name    string
	dollars float64
	// per is how many units the price is for, and unit says so in words.
	per  float64
	unit string
}

var (
	gatewayRequests = charge{"API Gateway requests", 1, million, "a million"}
	invocations     = charge{"Lambda requests", 0.20, million, "a million"}
	computeTime     = charge{"Lambda time on arm64, in GB-ms", 0.0000133334, 1000, "a GB-second"}
	tableWrites     = charge{"DynamoDB write units, table", 0.625, million, "a million"}
	indexWrites     = charge{"DynamoDB write units, indexes", 0.625, million, "a million"}
	tableReads      = charge{"DynamoDB read units", 0.125, million, "a million"}
	queueRequests   = charge{"SQS requests", 0.40, million, "a million"}
	fairRequests    = charge{"SQS requests on a fair queue, extra", 0.10, million, "a million"}
	logBytes        = charge{"Log bytes", 0.50, gigabyte, "a GB"}
	storage         = charge{"Bytes stored, with recovery", 0.25 + 0.20, gigabyte, "a GB-month"}
	secretsKept     = charge{"Secrets", 0.40, 1, "each"}
	metricsKept     = charge{"Custom metrics", 0.30, 1, "each"}
	alarmMetrics    = charge{"Metrics that alarms read", 0.10, 1, "each"}
	dashboards      = charge{"Dashboards", 3, 1, "each"}

	perPayment = []charge{gatewayRequests, invocations, computeTime, tableWrites, indexWrites, tableReads, queueRequests, fairRequests, logBytes}
)

func (c charge) price() string {
	if c.dollars*100 == math.Round(c.dollars*100) {
		return dollars(c.dollars) + " " + c.unit
	}
	return "$" + strconv.FormatFloat(c.dollars, 'f', -1, 64) + " " + c.unit
}

// bill is units by charge.
type bill map[charge]float64

func (b bill) of(charges ...charge) (total float64) {
	for _, c := range charges {
		total += b[c] * c.dollars / c.per
	}
	return total
}

// accountant runs functions and bills what they do.
type accountant struct {
	*rig
	deployment
	running map[string]*function
}

func (r *rig) newAccountant() *accountant {
	return &accountant{r, readDeployment(), map[string]*function{
		template.API: r.api, template.Receiver: r.function("receiver"), template.Consumer: r.function("consumer"),
		template.Dispatcher: r.function("dispatcher"), template.Sweeper: r.function("sweeper"),
	}}
}

// invoke adds one invocation to a bill. Each message is sent, received and deleted in a batch of its own.
func (a *accountant) invoke(b bill, id string, work func(*function)) trace {
	f := a.running[id]
	before := len(f.logged())
	var took time.Duration
	var t trace
	u := a.measure(func() { t = a.watch(func() { took = timed(func() { work(f) }) }) })
	log := f.logged()[before:]
	b[invocations]++
	b[computeTime] += math.Ceil(took.Seconds()*1000) * a.gigabytes(id)
	b[tableWrites] += u.tableWrites
	b[indexWrites] += u.indexWrites
	b[tableReads] += u.reads
	b[storage] += float64(u.stored)
	b[queueRequests] += 3 * float64(len(t.messages()))
	b[logBytes] += float64(len(log) + logOverhead*bytes.Count(log, []byte("\n")))
	return t
}

// sell registers a sale and takes its webhooks all the way. It returns the bills for the two parts.
func (a *accountant) sell(s sale, bodies ...[]byte) (registration, payment bill) {
	registration, payment = bill{gatewayRequests: 1}, bill{}
	a.invoke(registration, template.API, func(*function) { a.register(s) })
	for _, body := range bodies {
		payment[gatewayRequests]++
		event := webhook(s.provider, body, signingSecret)
		for _, message := range a.invoke(payment, template.Receiver, func(f *function) { f.serve(event, http.StatusOK) }).messages() {
			for _, delivery := range a.invoke(payment, template.Consumer, func(f *function) { f.finish(message) }).messages() {
				a.invoke(payment, template.Dispatcher, func(f *function) { f.finish(delivery) })
				payment[fairRequests] += 3
			}
		}
	}
	deliveries := a.fulfilled(s).Get("deliveries.#.status").Raw
	expect(deliveries == `[]` || deliveries == `["delivered"]`, "the deliveries are %s", deliveries)
	return registration, payment
}

// purchase is the bill for a new order's registration and all of its webhooks.
func (a *accountant) purchase(provider string, webhooks func(sale) [][]byte) bill {
	s := newSale(provider, threeGrants)
	whole, payment := a.sell(s, webhooks(s)...)
	for c, units := range payment {
		whole[c] += units
	}
	return whole
}

// typical is the median bill, charge by charge, of several made alike.
func (b *bench) typical(one func() bill) bill {
	seen := map[charge][]float64{}
	for range b.samples(11) {
		for c, n := range one() {
			seen[c] = append(seen[c], n)
		}
	}
	middle := bill{}
	for c, all := range seen {
		middle[c] = median(all)
	}
	return middle
}

func (b *bench) cost() []table {
	r := b.newRig(network{delay: callDelay})
	defer r.close()
	a := r.newAccountant()
	var bills []bill
	for _, grants := range [][]wire.Promise{credits, threeGrants, delivered} {
		bills = append(bills, b.typical(func() bill {
			s := newSale("yolfi", grants)
			_, payment := a.sell(s, s.confirmation())
			return payment
		}))
	}
	bills = append(bills, b.typical(func() bill {
		s := newSale("yolfi", threeGrants)
		registration, _ := a.sell(s, s.confirmation())
		return registration
	}))

	lines := table{{"Units each, and cost of a million", "Price", "Payment: credits", "Payment: credits, license, entitlement", "The same and a delivery", "Registering an order"}}
	row := func(name, price string, cell func(bill) string) {
		cells := []string{name, price}
		for _, one := range bills {
			cells = append(cells, cell(one))
		}
		lines.add(cells...)
	}
	line := func(c charge) {
		row(c.name, c.price(), func(one bill) string { return number(one[c]) + ": " + dollars(one.of(c)*million) })
	}
	for _, c := range perPayment {
		line(c)
	}
	row("**Total**", "", func(one bill) string { return "**" + dollars(one.of(perPayment...)*million) + "**" })
	line(storage)

	byProvider := table{{"A million registered orders with three grants", "Webhooks each", "Write units each", "Cost", "With every type of event enabled"}}
	for _, name := range providers.Names() {
		enabled := b.typical(func() bill { return a.purchase(name, sale.enabledStory) })
		all := b.typical(func() bill { return a.purchase(name, sale.story) })
		byProvider.add(name, number(enabled[gatewayRequests]-1), number(enabled[tableWrites]+enabled[indexWrites]),
			dollars(enabled.of(perPayment...)*million), dollars(all.of(perPayment...)*million))
	}
	return []table{lines, byProvider}
}

func (b *bench) idle() []table {
	const (
		minutes = 730 * 60
		// polls is the empty receives of one queue's trigger in a minute: five long polls of 20 seconds at a time.
		polls = 5 * 3
	)
	r := b.newRig(network{delay: callDelay})
	defer r.close()
	a := r.newAccountant()
	month := b.typical(func() bill {
		sweep := bill{}
		a.running[template.Sweeper] = r.function("sweeper") // A warm one would skip its gauges so soon after the last.
		a.invoke(sweep, template.Sweeper, func(f *function) { f.invoke([]byte(`{}`)) })
		return sweep
	})
	for _, f := range r.cloud.Template.Functions {
		if f.Queue != "" {
			month[queueRequests] += polls
		}
	}
	for c := range month {
		month[c] *= minutes
	}
	month[metricsKept] = gjson.GetBytes(a.running[template.Sweeper].logged(), "_aws.CloudWatchMetrics.0.Metrics.#").Float()
	month[secretsKept] = a.count("AWS::SecretsManager::Secret")
	month[alarmMetrics] = a.count("AWS::CloudWatch::Alarm")
	month[dashboards] = a.count("AWS::CloudWatch::Dashboard")

	t := table{{"A month without traffic", "Price", "Units", "Cost"}}
	charges := slices.Concat([]charge{secretsKept, metricsKept, alarmMetrics, dashboards}, perPayment)
	for _, c := range charges {
		if month[c] > 0 {
			t.add(c.name, c.price(), number(month[c]), dollars(month.of(c)))
		}
	}
	t.add("**Total**", "", "", "**"+dollars(month.of(charges...))+"**")
	return []table{t}
}
