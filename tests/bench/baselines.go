package main

import (
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/paidonce/paidonce/shared/local/template"
)

// contender is a receiver in the head-to-head, with what was measured of it.
type contender struct {
	command []string
	env     map[string]string

	cold, cpu []time.Duration
	// mapped is the part of memory that is program files.
	memory, mapped int64
	// calls are the serial calls for a new event, a repeat and a forgery.
	calls [3]int
}

func (b *bench) baselines() []table {
	installed := b.install()
	t := table{{"Receiver", "Paidonce", "Node", "Python", "Against the better"}}
	var calls table
	for _, mode := range b.networks() {
		r := b.newOpenRig(mode.network)
		all := r.contenders(installed)
		r.raceCold(all)
		r.countCalls(all, r.raceWarm(all))
		r.close()
		t.add(compare("Process start to first 200"+mode.name, all, ms, func(c *contender) time.Duration { return median(c.cold) })...)
		t.add(compare("CPU per warm webhook"+mode.name, all, ms, func(c *contender) time.Duration { return median(c.cpu) })...)
		t.add(compare("Peak memory"+mode.name, all, mebibytes, func(c *contender) int64 { return c.memory })...)
		if mode.authority == nil {
			t.add(compare("The same without mapped program files", all, mebibytes, func(c *contender) int64 { return c.memory - c.mapped })...)
		}
		calls = table{{"Serial AWS calls before the answer", "Paidonce", "Node", "Python"}}
		for i, name := range []string{"A new event", "A settled repeat", "A forgery"} {
			calls.add(name, number(all[0].calls[i]), number(all[1].calls[i]), number(all[2].calls[i]))
		}
	}
	return []table{t, calls}
}

func compare[T ~int64](name string, all []*contender, format func(T) string, of func(*contender) T) []string {
	ours, node, python := of(all[0]), of(all[1]), of(all[2])
	return []string{name, format(ours), format(node), format(python), times(min(node, python), ours)}
}

// contenders returns Paidonce, Node and Python, and makes the table and the secret that the last two need.
func (r *rig) contenders(installed string) []*contender {
	name := r.cloud.Name + "-baseline"
	must(dynamodb.NewFromConfig(r.cloud.Config()).CreateTable(r.ctx, &dynamodb.CreateTableInput{
		TableName: &name, BillingMode: types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: new("id"), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("id"), AttributeType: types.ScalarAttributeTypeS}},
	}))
	must(secretsmanager.NewFromConfig(r.cloud.Config()).CreateSecret(r.ctx, &secretsmanager.CreateSecretInput{Name: &name, SecretString: new(signingSecret)}))
	env := r.baselineEnv()
	env["TABLE"], env["SECRET"], env["QUEUE"], env["PYTHONPATH"] = name, name, r.cloud.Resources[template.DeliveryQueue], installed
	return []*contender{
		{command: []string{filepath.Join(r.dir, "receiver")}, env: r.env("receiver")},
		{command: r.node(filepath.Join(installed, "receiver.cjs")), env: env},
		{command: []string{r.output("", "python3", "-c", "import sys; print(sys.executable)"), "-m", "awslambdaric", "receiver.handler"}, env: env},
	}
}

func (r *rig) baselineEnv() map[string]string {
	env := r.lambdaEnv()
	env["AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED"] = "true"
	if r.authority != nil {
		// Node has the bundle's other roots built in.
		env["NODE_EXTRA_CA_CERTS"], env["AWS_CA_BUNDLE"] = r.authority.root, r.authority.bundle
	}
	return env
}

// networks are the two ways in which a comparison is run, by the words that tell their rows apart.
func (b *bench) networks() []namedNetwork {
	roots := b.output("", "node", "--print", `tls.rootCertificates.join("\n")`) + "\n"
	return []namedNetwork{{"", network{}}, {", with TLS and delay", network{newAuthority(b.dir, []byte(roots)), callDelay}}}
}

type namedNetwork struct {
	name string
	network
}

// node is the command that runs a script, with no wrapper of a version manager in between.
func (b *bench) node(script string) []string {
	return []string{b.output("", "node", "--print", "process.execPath"), script}
}

// raceCold starts each contender in turn, over and over. The first round only fills the file cache.
func (r *rig) raceCold(all []*contender) {
	for round := range r.samples(21) + 1 {
		for _, c := range all {
			event := newSale("stripe", credits).webhook()
			f := r.start(c.command, c.env)
			f.serve(event, http.StatusOK)
			if round > 0 {
				c.cold = append(c.cold, time.Since(f.Started))
			}
			f.Kill()
		}
	}
}

// raceWarm gives each contender's one process a hundred new events at a time, in turn, and returns them still running.
// The first third of the rounds are not counted, so that Node's compiler has done its work.
func (r *rig) raceWarm(all []*contender) map[*contender]*function {
	const each = 100
	rounds := r.samples(30)
	if r.delay > 0 {
		rounds = r.samples(12)
	}
	running := map[*contender]*function{}
	for _, c := range all {
		running[c] = r.start(c.command, c.env)
	}
	for round := range rounds {
		for _, c := range all {
			f := running[c]
			before := f.cpu()
			for range each {
				f.serve(newSale("stripe", credits).webhook(), http.StatusOK)
			}
			if round >= rounds/3 {
				c.cpu = append(c.cpu, (f.cpu()-before)/each)
			}
		}
	}
	for c, f := range running {
		c.memory, c.mapped = f.memory("VmHWM"), f.memory("RssFile")
	}
	return running
}

// countCalls ends the contenders' processes.
func (r *rig) countCalls(all []*contender, running map[*contender]*function) {
	for c, f := range running {
		for i, t := range r.intake(f, c == all[0]) {
			c.calls[i] = t.serial()
		}
		f.Kill()
	}
}

// intake returns the calls for a new event, for its repeat once it is settled, and for a forgery.
// It leaves out the fetches of a secret, which go by the clock and not by the request.
func (r *rig) intake(receiver *function, ours bool) [3]trace {
	s := r.register(newSale("stripe", credits))
	fresh := r.receive(receiver, s.webhook())
	if ours {
		r.function("consumer").finish(fresh.messages()...)
	}
	repeat := r.receive(receiver, s.webhook())
	forge := func() { receiver.serve(webhook(s.provider, s.confirmation(), "whsec_wrong"), http.StatusUnauthorized) }
	forge() // The first in half a minute leaves a note of the endpoint's health.
	traces := [3]trace{fresh, repeat, r.watch(forge)}
	r.receive(receiver, s.webhook()) // So does the first good webhook after it.
	for i := range traces {
		traces[i] = slices.DeleteFunc(traces[i], func(c call) bool { return c.operation == "GetSecretValue" })
	}
	return traces
}
