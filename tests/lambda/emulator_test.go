package lambda_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/local/scenario"
	"github.com/paidonce/paidonce/tests/runtimeapi"
)

const rie = "aws-lambda-rie"

// build compiles every function as sam build does, but for this machine, and
// returns their folder.
func build(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath(rie); err != nil {
		t.Skipf("%s is not on PATH; .ci/run installs it", rie)
	}
	dir := t.TempDir()
	scenario.Must(t, runtimeapi.Build(t.Context(), dir, "receiver", "consumer", "dispatcher", "puller", "sweeper", "api"))
	return dir
}

// function is the address at which an emulator takes invocations.
type function string

// start runs a binary under the emulator, on loopback, with nothing but env.
// The emulator must be told its ports, and exits if another program has taken one meanwhile. So it gets three tries.
func start(t *testing.T, binary string, env map[string]string) function {
	t.Helper()
	for range 3 {
		if f, isListening := tryStart(t, binary, env); isListening {
			return f
		}
	}
	t.Fatal("the emulator keeps exiting")
	return ""
}

func tryStart(t *testing.T, binary string, env map[string]string) (f function, isListening bool) {
	t.Helper()
	addresses := freeAddresses(t, 2)
	cmd := exec.CommandContext(t.Context(), rie, "--log-level", "error",
		"--runtime-interface-emulator-address", addresses[0], "--runtime-api-address", addresses[1], binary)
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	// On SIGTERM the emulator stops the function too.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	scenario.Must(t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { <-exited })

	// The emulator gives no sign that it is listening.
	for {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addresses[0])
		if err == nil {
			scenario.Must(t, conn.Close())
			return function(addresses[0]), true
		}
		select {
		case <-exited:
			return "", false
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func freeAddresses(t *testing.T, n int) []string {
	t.Helper()
	addresses := make([]string, n)
	for i := range addresses {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		scenario.Must(t, err)
		defer l.Close()
		addresses[i] = l.Addr().String()
	}
	return addresses
}

// invoke returns the function's answer, and fails the test if it gave an error.
func (f function) invoke(t *testing.T, event []byte) []byte {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+string(f)+"/2015-03-31/functions/function/invocations", bytes.NewReader(event))
	scenario.Must(t, err)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	scenario.Must(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	scenario.Must(t, err)
	if resp.StatusCode != http.StatusOK || !gjson.ValidBytes(answer) || gjson.GetBytes(answer, "errorType").Exists() {
		t.Fatalf("%s: %s", resp.Status, answer)
	}
	return answer
}
