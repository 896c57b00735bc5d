package service

import (
	"strconv"
	"strings"
	"time"

	"github.com/paidonce/paidonce/shared/domain/money"
)

// This file has the parts of the sentences that say how an order stands and what happened to it.

func dayInWords(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

func timeInWords(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// sumInWords is empty if the amount is not known.
func sumInWords(amount money.Amount, currency money.Currency) string {
	if !amount.Known() {
		return ""
	}
	return joinPhrases(string(amount), string(currency))
}

func countInWords[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

func unitsInWords(name string, quantity int64) string {
	if quantity <= 1 {
		return name
	}
	return name + " × " + strconv.FormatInt(quantity, 10)
}

// listInWords gives "a", "a and b" or "a, b and c".
func listInWords(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	last := len(parts) - 1
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}

// joinPhrases puts a space between those that are not empty.
func joinPhrases(phrases ...string) string {
	return strings.Join(strings.Fields(strings.Join(phrases, " ")), " ")
}
