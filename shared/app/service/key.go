package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/paidonce/paidonce/shared/app/auth"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/access"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/ledger"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

func showKey(tx *store.Tx, key store.Key) (wire.Key, bool) {
	k := store.Peek[auth.APIKey](tx, key)
	return wire.Key{KeyRequest: wire.KeyRequest{Name: k.Name, Role: k.Role}, CreatedAt: k.Created.Std(), CreatedBy: k.By, RevokedAt: k.Revoked.Std()}, k.Name != ""
}

// CreateKey makes a key and returns its text, which cannot be read again.
func (s *Service) CreateKey(ctx context.Context, r wire.KeyRequest) (wire.Key, error) {
	if err := cmp.Or(s.requireAdmin(), wire.CheckName("name", r.Name)); err != nil {
		return wire.Key{}, err
	}
	if r.Name == auth.RootKey || r.Name == ledger.StackOperator {
		return wire.Key{}, refusal.Invalid.Errorf("name", "%s is reserved", r.Name)
	}
	if !slices.Contains([]access.Role{access.Admin, access.Backend, access.Support}, r.Role) {
		return wire.Key{}, refusal.Invalid.Errorf("role", "must be admin, backend or support")
	}
	secret := auth.NewKey(r.Name)
	return write(ctx, s, func(tx *store.Tx) (wire.Key, error) {
		err := auth.CreateKey(tx, auth.APIKey{Name: r.Name, Role: r.Role, Digest: event.Digest(secret), By: s.caller.Name})
		view, _ := showKey(tx, auth.KindAPIKey.Key(r.Name))
		view.Key = secret
		return view, err
	})
}

// RevokeKey ends a key.
func (s *Service) RevokeKey(ctx context.Context, name string) (wire.Key, error) {
	if err := cmp.Or(s.requireAdmin(), wire.CheckName("name", name)); err != nil {
		return wire.Key{}, err
	}
	if name == auth.RootKey {
		return wire.Key{}, refusal.Conflict.Errorf("name", "the %s key is the stack's AdminKeySecret; replace its value in Secrets Manager", auth.RootKey)
	}
	return write(ctx, s, func(tx *store.Tx) (wire.Key, error) {
		err := auth.RevokeKey(tx, name)
		view, _ := showKey(tx, auth.KindAPIKey.Key(name))
		return view, err
	})
}

// Keys lists the named keys, revoked ones too.
func (s *Service) Keys(ctx context.Context, w wire.Window) (wire.Page[wire.Key], error) {
	if err := s.requireAdmin(); err != nil {
		return wire.Page[wire.Key]{}, err
	}
	return list(ctx, s, w, s.index(dynamo.Lists(auth.APIKeys)), showKey)
}
