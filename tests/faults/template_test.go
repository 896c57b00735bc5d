package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidonce/paidonce/shared/aws/secrets"
	"github.com/paidonce/paidonce/shared/local/template"
	"github.com/paidonce/paidonce/shared/providers/sample"
)

// tour uses the routes that no story does and that need a permission of their own.
func tour(w *world) {
	o, _, s, pay := w.scene("stripe", manual)
	w.act("tour", inTurn(o.register(o.reference(s)), pay, calls("GET /v1/status", ""), calls("GET /v1/orders?customer="+o.customer, ""),
		calls("POST /v1/repairs", `{"restored_to":"2000-01-01T00:00:00Z"}`), calls("POST /v1/customers/"+o.customer+"/erase", "")))
}

// slowToRecord stalls the call that follows the first send.
type slowToRecord struct {
	script
	since int
}

func (s *slowToRecord) fault(c *call) (fault, time.Duration) {
	if s.since > 0 || c.op == post {
		s.since++
	}
	return map[int]fault{2: stalled}[s.since], 2 * pastLease
}

// lateSuccess has a dispatcher report a delivery that an operator has given up meanwhile, after which the next one has gone.
func lateSuccess(w *world) {
	o, p, s, pay := w.scene("nowpayments", manual)
	dispatch := w.undelivered(o, s, pay)
	p.reversed = true
	w.act("before", o.webhook(p, o.last(sample.Refund, s)))
	w.plan, w.deaf, w.unbounded = &slowToRecord{}, false, true
	w.spawn("first", 0, 0, dispatch)
	w.spawn("second", 0, pastLease, inTurn(dispatch, func(a *actor) {
		a.api("POST /v1/reviews/"+w.openReviews(a)[0].Get("id").Str+"/resolve", `{"action":"dismiss","note":"given up"}`)
	}))
}

// abandonedErasure leaves every stage of an erasure to the consumer.
func abandonedErasure(w *world) {
	ann := w.erasureScene(false)
	w.act("before", inTurn(ann.offer, ann.buy, ann.stray, ann.garble))
	w.plan = &ambush{choose: crashOnceErasureIsStored}
	w.spawn("admin", 0, time.Second, ann.erase)
}

// TestRolesGrantNothingUnused is one direction. In the other, every schedule fails on a call that its role does not allow.
func TestRolesGrantNothingUnused(t *testing.T) {
	share(t, "roles", func(t *testing.T) {
		t.Helper()
		total.add(t, simulate(t, setting{plan: &script{}}, tour))
		total.add(t, simulate(t, setting{plan: &script{}, newTable: true}, func(w *world) { w.act("sweeper", (*actor).sweep) }))
		total.add(t, simulate(t, setting{plan: &script{}}, lateSuccess))
		total.add(t, simulate(t, setting{plan: &script{}}, abandonedErasure))
		for _, r := range pullRaces() {
			total.add(t, r.play(t, &script{}, ""))
		}
		for range seeded(t, "", 1, 1, 30) {
			if len(unused()) == 0 {
				return
			}
		}
		t.Errorf("granted and never used:\n%s", strings.Join(unused(), "\n"))
	})
}

// unused leaves out what Lambda itself does in a function's name: write its log and poll its queue.
// It also leaves out what only mail needs, since the simulation sends none.
func unused() (idle []string) {
	for name, f := range deployed().Functions {
		for _, p := range f.Permissions {
			logs := slices.Contains([]string{"logs:CreateLogStream", "logs:PutLogEvents"}, p.Action) && p.Resource == strings.TrimSuffix(name, "Function")+"Logs"
			mail := strings.HasPrefix(p.Action, "ses:") || name == template.Dispatcher && slices.Contains(mailing, p)
			alerts := name == template.API && p == checkingAlerts
			if !used[name][p] && !logs && !mail && !alerts && (p.Resource != f.Queue || !slices.Contains(polling, p.Action)) {
				idle = append(idle, name+": "+p.Action+" on "+p.Resource)
			}
		}
	}
	slices.Sort(idle)
	return idle
}

// mailing lets the dispatcher find the orders to recover, and have an address fetched.
var mailing = []template.Permission{{Action: "dynamodb:Query", Resource: template.Table + "/index/owner"}, {Action: "sqs:SendMessage", Resource: template.PullQueue}}

// checkingAlerts is for paidonce doctor. The simulation has no topic.
var checkingAlerts = template.Permission{Action: "sns:ListSubscriptionsByTopic", Resource: template.AlertTopic}

var polling = []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"}

func TestTemplateKeepsWhatThePromisesRestOn(t *testing.T) {
	functions, timers := deployed().Functions, config.Timers()
	require := func(holds bool, what ...string) {
		t.Helper()
		if !holds {
			t.Error("not so: " + strings.Join(what, " "))
		}
	}
	for name, trigger := range map[string]string{template.Consumer: template.EventQueue, template.Dispatcher: template.DeliveryQueue, template.Puller: template.PullQueue} {
		f, q := functions[name], deployed().Queues[trigger]
		require(f.Queue == trigger, name, "is triggered by", trigger)
		require(f.PartialFailures, name, "reports its failed messages, which Lambda would otherwise delete")
		require(q.Visibility >= 6*f.Timeout, trigger, "hides a message for six timeouts")
		require(q.MaxReceives >= 5, trigger, "offers a message at least five times")
		require(deployed().Queues[q.DeadLetters].Retention > q.Retention, trigger, "has a dead-letter queue that keeps messages longer")
		require(!slices.Contains(f.Permissions, template.Permission{Action: "sqs:SendMessage", Resource: trigger}), name, "cannot send to its own queue")
		for _, action := range polling {
			require(slices.Contains(f.Permissions, template.Permission{Action: action, Resource: trigger}), name, "is allowed", action)
		}
	}
	for _, name := range []string{template.Receiver, template.API} {
		require(functions[name].Timeout < 30*time.Second, name, "times out before API Gateway does")
	}
	for name, f := range functions {
		reads := slices.ContainsFunc(f.Permissions, func(p template.Permission) bool { return p.Resource == template.ConnectionsSecret })
		require(reads == (name == template.Puller || name == template.API), "only the puller and the API can read providers' keys, which", name, "breaks")
	}
	for _, p := range mailing {
		require(slices.Contains(functions[template.Dispatcher].Permissions, p), "the dispatcher is allowed", p.Action, "on", p.Resource)
	}
	require(slices.Contains(functions[template.API].Permissions, checkingAlerts), "the API may list the alert topic's subscriptions")
	dispatch := functions[template.Dispatcher].Timeout
	require(2*timers.Delivery < dispatch, "a dispatcher has time to send and to record the outcome")
	require(dispatch < timers.Lease, "a lease outlasts its dispatcher")
	require(timers.Lease < deployed().Queues[template.DeliveryQueue].Visibility, "a lease ends before its message returns")
	require(timers.Lease < pastLease && timers.Settle == settling && secrets.MinAge == settingsAge, "the simulation's timers are the stack's")
	require(indexLag < timers.IndexLag, "an erasure waits for longer than the simulation's indexes lag")
	require(functions[template.Sweeper].Schedule == "rate(1 minute)" && timers.Sweep == time.Minute, "the sweeper runs every minute")
	require(functions[template.Sweeper].Timeout < timers.Sweep, "a sweep ends before the next begins")
}
