package main

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

//go:embed baselines
var baselineFiles embed.FS

// output runs a program, which must succeed.
func (b *bench) output(dir, program string, args ...string) string {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	out, err := command.Output()
	expect(err == nil, "%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	return strings.TrimSpace(string(out))
}

// install builds the baselines in the user's cache folder, once for each version of their sources and of Python.
func (b *bench) install() string {
	sources, sum := must(fs.Sub(baselineFiles, "baselines")), sha256.New()
	for _, name := range must(fs.Glob(sources, "*.*")) {
		sum.Write(must(fs.ReadFile(sources, name)))
	}
	sum.Write([]byte(b.output("", "python3", "--version")))
	dir := filepath.Join(must(os.UserCacheDir()), "paidonce-bench", fmt.Sprintf("%.8x", sum.Sum(nil)))
	done := filepath.Join(dir, "receiver.cjs")
	if _, err := os.Stat(done); err != nil {
		check(os.RemoveAll(dir))
		check(os.CopyFS(dir, sources))
		b.output(dir, "python3", "-m", "pip", "install", "--quiet", "--target", ".", "--requirement", "requirements.txt")
		b.output(dir, "npm", "install", "--silent", "--no-package-lock", "--no-audit", "--no-fund")
		b.output(dir, "npm", "run", "--silent", "build")
	}
	return dir
}

func (b *bench) machine() []table {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/cpuinfo"))), "model name")
	model, _, _ := strings.Cut(strings.TrimLeft(rest, "\t :"), "\n")
	return []table{{
		{"Date", "Machine", "Go", "Node", "Python"},
		{
			time.Now().Format(time.DateOnly), fmt.Sprintf("%d cores, %s %s/%s", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH),
			strings.TrimPrefix(runtime.Version(), "go"), strings.TrimPrefix(b.output("", "node", "--version"), "v"),
			strings.TrimPrefix(b.output("", "python3", "--version"), "Python "),
		},
	}}
}
