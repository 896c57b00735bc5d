// Package shop is what the tests of mutate mutate.
package shop

import "time"

const limit = 1 + 2

const size uint = 1 + 2

func Allowed(n int) bool {
	switch {
	case n < limit:
		return true
	}
	return false
}

func Greet(name string) string {
	return "hello " + name
}

func Total(price, quantity int) int {
	return price * quantity
}

func Refund(n int) int {
	return -n
}

func Pause() time.Duration {
	return 2 * time.Second
}

func Ships(paid, stocked bool) bool {
	return paid && stocked
}

func Enters(member, invited bool) bool {
	return member || invited
}

func Last(n int) (last int) {
	for i := 0; i != n; i++ {
		last = i
	}
	return last
}

func Untested(n int) int {
	return n % 2
}

func Left(a, b, c int) int {
	return a - b - c
}
