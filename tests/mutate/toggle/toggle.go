// Package toggle stands in for operators in the code that `make mutate` builds, so that one program holds every mutant.
//
// Each function does what its operator does, unless the mutant with its id is the active one. With none active,
// it can list the mutants that would have given another value. A test that lists none of them cannot kill them.
package toggle

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
)

const (
	// ActiveVariable is the environment variable that holds the id of the active mutant.
	ActiveVariable = "PAIDONCE_MUTANT"
	// ListVariable is the environment variable that names a file, to which the ids of the reached mutants are added.
	ListVariable = "PAIDONCE_MUTANTS_REACHED"
)

var (
	active, _ = strconv.Atoi(os.Getenv(ActiveVariable)) // No mutant has the id 0.
	listPath  = os.Getenv(ListVariable)
	listed    [1 << 16]atomic.Bool
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

type number interface{ integer | ~float32 | ~float64 }

// list adds a mutant to the file. It writes at once, since nothing here learns when the tests end.
func list(id int) {
	if listed[id].Swap(true) {
		return
	}
	file, err := os.OpenFile(listPath, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, id); err != nil {
		panic(err)
	}
}

// Pick chooses between a mutant's value and the original one.
func Pick[T comparable](id int, mutated, original T) T {
	if id == active {
		return mutated
	}
	if listPath != "" && mutated != original {
		list(id)
	}
	return original
}

// Flip is a condition, or its opposite.
func Flip(id int, condition bool) bool { return Pick(id, !condition, condition) }

// Less is <, or <=.
func Less[T cmp.Ordered](id int, a, b T) bool { return Pick(id, a <= b, a < b) }

// AtMost is <=, or <.
func AtMost[T cmp.Ordered](id int, a, b T) bool { return Pick(id, a < b, a <= b) }

// Greater is >, or >=.
func Greater[T cmp.Ordered](id int, a, b T) bool { return Pick(id, a >= b, a > b) }

// AtLeast is >=, or >.
func AtLeast[T cmp.Ordered](id int, a, b T) bool { return Pick(id, a > b, a >= b) }

// Negate is -a, or +a.
func Negate[T number](id int, a T) T { return Pick(id, a, -a) }

// Add is +, or -.
func Add[T number](id int, a, b T) T { return Pick(id, a-b, a+b) }

// Subtract is -, or +.
func Subtract[T number](id int, a, b T) T { return Pick(id, a+b, a-b) }

// Divide is /, or *.
func Divide[T number](id int, a, b T) T { return Pick(id, a*b, a/b) }

// Remainder is %, or *.
func Remainder[T integer](id int, a, b T) T { return Pick(id, a*b, a%b) }

// Multiply is *, or /. Only the active mutant may divide by zero.
func Multiply[T number](id int, a, b T) T {
	if b == 0 && id != active {
		return Pick(id, 1, a*b)
	}
	return Pick(id, a/b, a*b)
}
