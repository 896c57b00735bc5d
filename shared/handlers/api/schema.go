package api

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paidonce/paidonce/shared/providers"
)

// anyJSON is the schema of a value in metadata.
type anyJSON struct{}

func (anyJSON) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }

// schemas names each schema after its Go type, so renaming a type in package wire changes the OpenAPI document.
func schemas() huma.Registry {
	registry := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	registry.RegisterTypeAlias(reflect.TypeFor[jsontext.Value](), reflect.TypeFor[anyJSON]())
	return registry
}

// listProviders makes the providers' names the enum of each schema that embeds wire.EndpointSettings.
// The enum is both documented and enforced.
func listProviders(registry huma.Registry) {
	for _, embedding := range []string{"EndpointRequest", "Endpoint", "Diagnosis"} {
		schema, used := registry.Map()[embedding]
		if !used {
			continue
		}
		provider := schema.Properties["provider"]
		for _, name := range providers.Names() {
			provider.Enum = append(provider.Enum, name)
		}
		provider.PrecomputeMessages()
	}
}

// allowFreeOrders makes an order's price optional in its schema. The service requires it of every order that is not free.
func allowFreeOrders(registry huma.Registry) {
	order, used := registry.Map()["OrderRequest"]
	if !used {
		return
	}
	order.Required = []string{"grants"}
	order.Description = "amount and currency are required unless the order is free."
	order.PrecomputeMessages()
}
