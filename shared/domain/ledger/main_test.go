package ledger_test

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests keep little and make much garbage, so collecting less often saves a sixth of their time.
	debug.SetGCPercent(400)
	m.Run()
}
