package ledger

import "slices"

// This file has what the rules do with the lists in their records, and package slices lacks.

// keepLast cuts a list down to its last maxListed entries.
func keepLast[T any](list []T) []T { return keepLastOf(list, maxListed) }

func keepLastOf[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func keepFirstOf[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// firstOf returns the zero entry of an empty list.
func firstOf[T any](list []T) (first T) {
	if len(list) == 0 {
		return first
	}
	return list[0]
}

// lastOf returns the zero entry of an empty list.
func lastOf[T any](list []T) T { return firstOf(keepLastOf(list, 1)) }

// find returns the first entry that matches, so that it can be changed in place. It is nil if none does.
func find[T any](list []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return &list[i]
	}
	return nil
}

// appendNew adds an entry unless the list has it.
func appendNew[T comparable](list []T, entry T) []T {
	if slices.Contains(list, entry) {
		return list
	}
	return append(list, entry)
}

// distinct returns the texts that are not empty, each once, in their order.
func distinct(texts []string) (some []string) {
	for _, text := range texts {
		if text != "" {
			some = appendNew(some, text)
		}
	}
	return some
}
