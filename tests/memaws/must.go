package memaws

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"
)

// MustDo makes a request whose body is formatted as by fmt.Sprintf, and fails the test unless it succeeds.
func (s *Server) MustDo(tb testing.TB, target, format string, args ...any) gjson.Result {
	tb.Helper()
	status, answer := s.Do(tb.Context(), target, fmt.Appendf(nil, format, args...))
	if status != http.StatusOK {
		tb.Fatalf("%s: %s", target, answer)
	}
	return gjson.ParseBytes(answer)
}
