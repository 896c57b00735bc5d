package wire

// Versioned is part of every answer that shows an endpoint, a destination or a product.
type Versioned struct {
	Version string `json:"version,omitempty" doc:"Changes whenever the settings do. Send it as If-Match to have a PUT refused if they have changed since."`
}

// Precondition returns what a PUT expects, so that it overwrites no change made since this was read.
// The zero value stands for something that does not exist.
func (v Versioned) Precondition() Precondition {
	if v.Version == "" {
		return Precondition{IfNoneMatch: "*"}
	}
	return Precondition{IfMatch: `"` + v.Version + `"`}
}

// Precondition is what a PUT expects to replace. It travels in headers, and the zero value expects nothing.
type Precondition struct {
	IfMatch     string `header:"If-Match" doc:"The version that you read. The answer is 412 if the settings have changed since."`
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Send * to only create. The answer is 412 if the name is taken."`
}

// Header returns the precondition as a request's headers.
func (p Precondition) Header() map[string]string {
	header := map[string]string{}
	if p.IfMatch != "" {
		header["If-Match"] = p.IfMatch
	}
	if p.IfNoneMatch != "" {
		header["If-None-Match"] = p.IfNoneMatch
	}
	return header
}
