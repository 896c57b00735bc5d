package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// overlay is the text that the compiler sees in place of some files, by path. The tree itself is never changed.
type overlay map[string]string

// build compiles a folder's tests, and returns the program's path.
func build(ctx context.Context, scratch, folder string, files overlay, flags ...string) (string, error) {
	dir, err := os.MkdirTemp(scratch, "build")
	if err != nil {
		return "", err
	}
	config := struct{ Replace map[string]string }{Replace: map[string]string{}}
	for path, text := range files {
		standIn := filepath.Join(dir, strconv.Itoa(len(config.Replace))+".go")
		config.Replace[path] = standIn
		if err := os.WriteFile(standIn, []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(config)
	if err != nil {
		return "", err
	}
	configPath := filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(configPath, text, 0o600); err != nil {
		return "", err
	}
	program := filepath.Join(dir, "tests")
	args := []string{"test", "./" + folder, "-c", "-o", program, "-overlay", configPath, "-vet=off", "-ldflags=-s -w"}
	_, err = goCommand(ctx, append(args, flags...)...)
	return program, err
}

// goCommand runs the go command, and returns its output.
func goCommand(ctx context.Context, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &complaints)
	}
	return string(out), nil
}
