package service

import (
	"context"

	"github.com/paidonce/paidonce/shared/app/totals"
)

// Activity counts the payments of the last days.
func (s *Service) Activity(ctx context.Context) (totals.Activity, error) {
	if err := s.requireSupport(); err != nil {
		return totals.Activity{}, err
	}
	return totals.Read(ctx, s.stack.Engine)
}
