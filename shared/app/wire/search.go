package wire

// Findings is the result of a search.
type Findings struct {
	ReadAs         string         `json:"read_as,omitzero" doc:"The id that was picked out of the query, if the query had more around it. Both were sought."`
	Orders         []OrderSummary `json:"orders" nullable:"false" doc:"An exact match comes first."`
	Customer       *Customer      `json:"customer,omitzero" doc:"The customer with that id, or else with that id in another letter case."`
	OtherCustomers []Customer     `json:"other_customers,omitempty" doc:"Further customers whose ids differ from it only in letter case."`
	Payments       []Payment      `json:"payments" nullable:"false"`
	Events         []Event        `json:"events" nullable:"false"`
	Reviews        []Review       `json:"reviews" nullable:"false" doc:"The review with that id, and the open reviews of the orders, payments and events that were found."`
	Truncated      bool           `json:"truncated,omitzero" doc:"True if more was found than is shown. Use the list routes to get the rest."`
	Backlogged     bool           `json:"backlogged,omitzero" doc:"True if so much work is pending that only the oldest pending events were searched."`
}

// Customers lists all customers that were found, the best match first.
func (f Findings) Customers() []Customer {
	if f.Customer == nil {
		return nil
	}
	return append([]Customer{*f.Customer}, f.OtherCustomers...)
}

// IsEmpty reports whether nothing was found.
func (f Findings) IsEmpty() bool {
	return f.Customer == nil && len(f.Orders)+len(f.Payments)+len(f.Events)+len(f.Reviews) == 0
}
