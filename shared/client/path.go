package client

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Path joins path segments, escaping each.
func Path(segments ...string) string {
	var path strings.Builder
	for _, s := range segments {
		path.WriteString("/" + url.PathEscape(s))
	}
	return path.String()
}

// checkPath refuses a path that would reach the API as another one, which may be another record's.
// API Gateway decodes a path before it reads it, so an escaped / divides it and an escaped ? ends it.
func checkPath(pathAndQuery string) error {
	path, _, _ := strings.Cut(pathAndQuery, "?")
	for escaped := range strings.SplitSeq(path, "/") {
		segment, err := url.PathUnescape(escaped)
		if err != nil {
			return err
		}
		if strings.ContainsAny(segment, "/?") || segment == "." || segment == ".." {
			return &Problem{Status: http.StatusUnprocessableEntity, Detail: fmt.Sprintf("%q is not an id or a name: none has / or ?, or is only dots", segment)}
		}
	}
	return nil
}
