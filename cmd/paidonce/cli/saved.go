package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/paidonce/paidonce/shared/client"
)

// saved is what login keeps.
type saved struct {
	URL string `json:"url"`
	Key string `json:"key"`
}

func (a *app) savedPath() (string, error) {
	dir, err := a.ConfigDir()
	return filepath.Join(dir, "paidonce", "login.json"), err
}

func (a *app) load() (s saved, _ error) {
	path, err := a.savedPath()
	if err != nil {
		return s, nil //nolint:nilerr // With no config folder, nothing was saved.
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil && json.Unmarshal(data, &s) != nil { // The error may quote the key.
		err = fail(exitKey, "%s is damaged; run paidonce login again", path)
	}
	return s, err
}

func (a *app) save(s saved) error {
	path, err := a.savedPath()
	if err != nil {
		return err
	}
	data, err := json.Marshal(s)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return writePrivate(path, data)
}

// writePrivate replaces a file, all at once, with one that only its owner can read.
func writePrivate(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".paidonce-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func (a *app) env(name string) string { return strings.TrimSpace(a.Getenv(name)) }

// stackURL checks a stack's address, and spells it in one way.
func stackURL(source, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fail(exitInput, "%s must be a stack's address, such as https://abc123.execute-api.us-east-1.amazonaws.com", source)
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// chooseStack sets the stack to call, and the key. The environment outranks what login saved, and a saved key goes only to its own URL.
func (a *app) chooseStack() error {
	address := a.env("PAIDONCE_URL")
	key := a.env("PAIDONCE_API_KEY")
	if address != "" {
		u, err := stackURL("PAIDONCE_URL", address)
		if err != nil {
			return err
		}
		address = u.String()
	}
	if address == "" || key == "" {
		s, err := a.load()
		if err != nil {
			return err
		}
		address = cmp.Or(address, s.URL)
		key = cmp.Or(key, only(address == s.URL, s.Key))
	}
	switch {
	case address == "":
		return fail(exitKey, "no stack is chosen; run paidonce login, or set PAIDONCE_URL and PAIDONCE_API_KEY")
	case key == "":
		return fail(exitKey, "no key is saved for %s; set PAIDONCE_API_KEY too, or unset PAIDONCE_URL", address)
	}
	a.api = client.New(address, key)
	return nil
}
