package cli

import (
	"context"
	"net/http"

	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/client"
)

// maxRevisions bounds how often revise starts again. Each new start means that somebody else's change went through.
const maxRevisions = 20

// versioned is an endpoint, a destination or a product.
type versioned interface {
	Precondition() wire.Precondition
}

// revise reads what is at a path, and puts what edit makes of it. If somebody changes it
// in between, edit is called again on their version, so it must not read any input twice.
func revise[V versioned, R any](ctx context.Context, a *app, path string, edit func(old V, found bool) (R, error)) (V, error) {
	for attempt := 1; ; attempt++ {
		old, found, err := existing[V](ctx, a, path)
		if err != nil {
			return old, err
		}
		request, err := edit(old, found)
		if err != nil {
			return old, err
		}
		view, err := client.PutIf[V](ctx, a.api, path, old.Precondition(), request)
		if client.StatusOf(err) != http.StatusPreconditionFailed || attempt == maxRevisions {
			return view, err
		}
	}
}

// mustExist refuses to change something that is not there.
func mustExist(found bool, kind, name string) error {
	if found {
		return nil
	}
	return fail(exitNotFound, "there is no %s %q", kind, name)
}
