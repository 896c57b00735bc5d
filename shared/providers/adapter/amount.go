package adapter

import (
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/paidonce/paidonce/shared/domain/money"
)

// ISOExponent is the number of decimal places in a currency's minor units, according to ISO 4217.
func ISOExponent(currency money.Currency) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	}
	return 2
}

// Currency reads a currency code in either case.
func (n Node) Currency() money.Currency {
	text := n.ID()
	if text == "" {
		return ""
	}
	currency, err := money.ParseCurrency(text)
	if err != nil {
		n.Fail(err.Error())
	}
	return currency
}

// Amount reads a decimal string in major units.
func (n Node) Amount() money.Amount {
	if !n.Present() {
		return ""
	}
	amount, err := money.Parse(n.Text())
	if err != nil {
		n.Fail(err.Error())
	}
	return money.Amount(strings.Clone(string(amount)))
}

// AmountOrNumber is Amount for a field that may be a JSON number. It works on the digits as sent.
func (n Node) AmountOrNumber() money.Amount {
	if mark := strings.IndexAny(n.value.Raw, "eE"); n.value.Type == gjson.Number && mark >= 0 {
		exponent, err := strconv.Atoi(n.value.Raw[mark+1:])
		if err != nil || mark > money.MaxDigits || exponent > money.MaxDigits || exponent < -money.MaxDigits {
			n.Fail("has too many digits")
			return ""
		}
		n.value.Raw = decimal.RequireFromString(n.value.Raw).String()
	}
	return n.numberAsString().Amount()
}

// MinorAmount reads a whole number of minor units, written as a number or a string.
func (n Node) MinorAmount(exponent int) money.Amount {
	if !n.Present() {
		return ""
	}
	amount, err := money.ParseMinor(n.numberAsString().value.Str, exponent)
	if err != nil {
		n.Fail(err.Error())
	}
	return amount
}

// MinorUnits reads minor units for arithmetic. They may be negative, as a credit is. Absent is zero.
func (n Node) MinorUnits() decimal.Decimal {
	if !n.Present() {
		return decimal.Zero
	}
	units, err := strconv.ParseInt(n.numberAsString().value.Str, 10, 64)
	if err != nil {
		n.Fail("must be a whole number of minor units")
	}
	return decimal.NewFromInt(units)
}

// ListPrice reads a list price in minor units, with its currency. It returns nothing unless both are there.
// A negative one, which Stripe makes up for a credit, is no list price.
func ListPrice(units, code Node, exponent func(money.Currency) int) (money.Amount, money.Currency) {
	currency := code.Currency()
	price := MajorAmount(units.MinorUnits(), exponent(currency))
	if !units.Present() || !price.Known() || currency == "" {
		return "", ""
	}
	return price, currency
}

// PositiveAmount is MajorAmount for a figure that is worth stating only if it is above zero.
func PositiveAmount(units decimal.Decimal, exponent int) money.Amount {
	if !units.IsPositive() {
		return ""
	}
	return MajorAmount(units, exponent)
}

// MajorAmount converts minor units to an amount. A negative sum is not a price, so it gives the unknown amount.
func MajorAmount(units decimal.Decimal, exponent int) money.Amount {
	amount, _ := money.ParseMinor(units.StringFixed(0), exponent)
	return amount
}

// GrossPrice adds to a subtotal the tax that it would have borne without its discount. It is unknown if no tax was added.
func GrossPrice(subtotal, discount, addedTax decimal.Decimal, exponent int) money.Amount {
	taxed := subtotal.Sub(discount)
	if !addedTax.IsPositive() || !taxed.IsPositive() {
		return ""
	}
	return MajorAmount(subtotal.Add(addedTax.Mul(subtotal).DivRound(taxed, 0)), exponent)
}
