package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

// Kind is what a file can list.
type Kind string

// The kinds, in the order in which they are applied.
const (
	KindEndpoint    Kind = "endpoint"
	KindDestination Kind = "destination"
	KindProduct     Kind = "product"
)

// Subject names one thing on a stack.
type Subject struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// Change is one thing that a plan creates or changes.
type Change struct {
	Subject
	Creates     bool              `json:"creates"`
	Differences []wire.Difference `json:"differences"`
}

// Plan is how a stack comes to match a file. The stack has checked all of it.
type Plan struct {
	Changes []Change `json:"changes"`
	// Unlisted is what the stack has, the file lacks and the plan leaves alone.
	Unlisted []Subject `json:"unlisted"`
	// steps has one PUT for each of the changes.
	steps []step
	// releases take links off the products that lose them.
	releases []step
}

// step is one PUT.
type step struct {
	Subject
	// version is that of the settings that the stack checked the step against.
	version wire.Versioned
	put     func(ctx context.Context, api *client.Client, expect wire.Precondition) (wire.Versioned, error)
}

func newStep[R any](subject Subject, version wire.Versioned, request R) step {
	path := client.Path("v1", string(subject.Kind)+"s", subject.Name)
	return step{subject, version, func(ctx context.Context, api *client.Client, expect wire.Precondition) (wire.Versioned, error) {
		return client.PutIf[wire.Versioned](ctx, api, path, expect, request)
	}}
}

// Plan compares the file with a stack, and changes nothing. It returns a *LineError if the stack would refuse any of it.
func (f *File) Plan(ctx context.Context, api *client.Client, o Options) (*Plan, error) {
	stack, err := Load(ctx, api)
	if err != nil {
		return nil, err
	}
	requests, err := f.requests(stack, o)
	if err != nil {
		return nil, err
	}
	preview, err := client.Post[wire.Preview](ctx, api, "/v1/previews", requests)
	if err != nil {
		return nil, f.explain(requests, err)
	}
	if len(preview.Endpoints) != len(requests.Endpoints) || len(preview.Destinations) != len(requests.Destinations) || len(preview.Products) != len(requests.Products) {
		return nil, errors.New("the stack's preview does not match the file")
	}
	plan := f.planChanges(stack, requests, preview)
	plan.Unlisted = f.leftAlone(stack, o)
	return plan, nil
}

// planChanges keeps the requests that the preview says would change something. Both list the same things in the same order.
func (f *File) planChanges(stack Stack, requests wire.Config, preview wire.Preview) *Plan {
	plan := &Plan{}
	for i, put := range requests.Endpoints {
		if !preview.Endpoints[i].Reconnects {
			// The provider would be asked about a key that the preview did not check.
			put.Request.ConnectionRequest = wire.ConnectionRequest{}
		}
		addChange(plan, KindEndpoint, put, preview.Endpoints[i])
	}
	for i, put := range requests.Destinations {
		addChange(plan, KindDestination, put, preview.Destinations[i])
	}
	for i, put := range requests.Products {
		change := preview.Products[i]
		if _, listed := f.Products[put.Name]; !listed {
			// A pruned product is put with the terms that were listed, so those have to be its present ones.
			change.Versioned = stack.productVersions[put.Name]
		}
		addChange(plan, KindProduct, put, change)
	}
	return plan
}

func addChange[R any](plan *Plan, kind Kind, put wire.Put[R], change wire.Change) {
	if len(change.Differences) == 0 {
		return
	}
	for i, d := range change.Differences {
		change.Differences[i] = wire.Difference{Field: d.Field, From: redact(d.From), To: redact(d.To)}
	}
	subject := Subject{kind, put.Name}
	plan.Changes = append(plan.Changes, Change{Subject: subject, Creates: !change.Exists(), Differences: change.Differences})
	plan.steps = append(plan.steps, newStep(subject, change.Versioned, put.Request))
	if change.Release != nil {
		plan.releases = append(plan.releases, newStep(subject, change.Versioned, *change.Release))
	}
}

func (f *File) leftAlone(stack Stack, o Options) []Subject {
	var subjects []Subject
	add := func(kind Kind, names []string) {
		for _, name := range names {
			subjects = append(subjects, Subject{kind, name})
		}
	}
	add(KindEndpoint, unlisted(stack.Endpoints, f.Endpoints))
	add(KindDestination, unlisted(stack.Destinations, f.Destinations))
	if !o.Prune {
		add(KindProduct, f.unlistedProducts(stack))
	}
	return subjects
}

// Apply makes the changes one at a time, and stops at the first that fails. It overwrites nothing that has changed since the plan was made.
func (p *Plan) Apply(ctx context.Context, api *client.Client) error {
	// A product that releases a link is put twice, and the second PUT expects the version that the first one made.
	written := map[Subject]wire.Versioned{}
	for _, s := range p.orderedSteps() {
		expected := cmp.Or(written[s.Subject], s.version)
		version, err := s.put(ctx, api, expected.Precondition())
		if client.StatusOf(err) == http.StatusPreconditionFailed {
			return fmt.Errorf("%s %s was changed meanwhile: %w", s.Kind, s.Name, err)
		}
		if err != nil {
			return fmt.Errorf("put %s %s: %w", s.Kind, s.Name, err)
		}
		written[s.Subject] = version
	}
	return nil
}

// orderedSteps puts the releases before the first product, since a link sells only one product at a time.
func (p *Plan) orderedSteps() []step {
	first := slices.IndexFunc(p.steps, func(s step) bool { return s.Kind == KindProduct })
	if first < 0 {
		return p.steps
	}
	return slices.Concat(p.steps[:first], p.releases, p.steps[first:])
}
