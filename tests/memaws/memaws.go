// Package memaws is an in-memory stand-in for the DynamoDB, SQS and Secrets
// Manager calls that Paidonce, its local stack and its tests make. It keeps AWS's limits,
// and refuses any operation, field or expression that it does not implement.
// It checks no credentials and injects no faults.
//
// Serve it on loopback and set AWS_ENDPOINT_URL, or make it the transport of
// the SDK's HTTP client.
package memaws

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Server holds any number of tables, queues and secrets. The zero value is empty and ready.
type Server struct {
	// Observe sees every call once it is done, one at a time and in the order
	// of their effects. It must not call the server. Set it before the first call.
	Observe func(Call)

	mu      sync.Mutex
	tables  map[string]*table
	queues  map[string]*queue
	secrets map[string]string
	tokens  tokens
	serial  int
	// lags chooses the partitions that are read as they were frozen.
	lags func(partition string) bool
}

// Call is what one request did.
type Call struct {
	// Operation is the name in AWS's API, such as "PutItem".
	Operation string
	// Resource is a table's name, a queue's URL or a secret's ARN.
	Resource string
	// Error is the exception's name, if the call failed.
	Error string
	// Items has an entry for each item that a call named, and one for the index page of a Query.
	Items []Access
	// Indexes are the index entries that the call added or removed.
	Indexes []Access
	// Messages counts those sent, received or deleted.
	Messages int
}

// Access is one read or write within a partition.
type Access struct {
	// Index is empty for the table itself.
	Index string
	// Key is the partition key.
	Key string
	// Size is in bytes. For a write it is the larger of the old and the new item.
	Size int
	// ReadUnits and WriteUnits are the capacity that DynamoDB would charge.
	ReadUnits, WriteUnits float64
	// Old and New are set when an item was written. Old is empty if it was absent.
	Old, New Item
}

// Units adds up the capacity that the call consumed, indexes included.
func (c Call) Units() (read, write float64) {
	for _, accesses := range [][]Access{c.Items, c.Indexes} {
		for _, a := range accesses {
			read, write = read+a.ReadUnits, write+a.WriteUnits
		}
	}
	return read, write
}

// exception is an error as AWS's JSON protocol carries it.
type exception struct {
	Type    string         `json:"__type"`
	Message string         `json:"message"`
	Item    jsontext.Value `json:"Item,omitzero"`
	Reasons []reason       `json:"CancellationReasons,omitzero"`
}

func fail(kind, format string, args ...any) *exception {
	return &exception{Type: kind, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *exception {
	return fail("ValidationException", format, args...)
}

// request is one call under way. Its operation runs with the server locked.
type request struct {
	*Server
	Call
	ctx  context.Context
	body []byte
}

type operation func(*request) ([]byte, *exception)

func serve[In any](do func(*request, In) ([]byte, *exception)) operation {
	return func(r *request) ([]byte, *exception) {
		var in In
		err := json.Unmarshal(r.body, &in, json.RejectUnknownMembers(true))
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.tables == nil {
			r.tables, r.queues, r.secrets = map[string]*table{}, map[string]*queue{}, map[string]string{}
		}
		var answer []byte
		var failure *exception
		if err != nil {
			failure = invalid("memaws cannot take this request: %v", err)
		} else {
			answer, failure = do(r, in)
		}
		if failure != nil {
			r.Error = failure.Type
		}
		if r.Observe != nil {
			r.Observe(r.Call)
		}
		return answer, failure
	}
}

var operations = map[string]operation{
	"DynamoDB_20120810.CreateTable":        serve((*request).createTable),
	"DynamoDB_20120810.UpdateTimeToLive":   serve((*request).updateTimeToLive),
	"DynamoDB_20120810.DeleteTable":        serve((*request).deleteTable),
	"DynamoDB_20120810.BatchGetItem":       serve((*request).batchGetItem),
	"DynamoDB_20120810.Query":              serve((*request).query),
	"DynamoDB_20120810.Scan":               serve((*request).scan),
	"DynamoDB_20120810.PutItem":            serve((*request).putItem),
	"DynamoDB_20120810.BatchWriteItem":     serve((*request).batchWriteItem),
	"DynamoDB_20120810.TransactWriteItems": serve((*request).transactWriteItems),
	"AmazonSQS.CreateQueue":                serve((*request).createQueue),
	"AmazonSQS.GetQueueAttributes":         serve((*request).getQueueAttributes),
	"AmazonSQS.DeleteQueue":                serve((*request).deleteQueue),
	"AmazonSQS.SendMessageBatch":           serve((*request).sendMessageBatch),
	"AmazonSQS.ReceiveMessage":             serve((*request).receiveMessage),
	"AmazonSQS.ChangeMessageVisibility":    serve((*request).changeMessageVisibility),
	"AmazonSQS.DeleteMessageBatch":         serve((*request).deleteMessageBatch),
	"secretsmanager.CreateSecret":          serve((*request).createSecret),
	"secretsmanager.GetSecretValue":        serve((*request).getSecretValue),
	"secretsmanager.PutSecretValue":        serve((*request).putSecretValue),
	"secretsmanager.DeleteSecret":          serve((*request).deleteSecret),
}

// Do answers one request, given its X-Amz-Target header and its body.
func (s *Server) Do(ctx context.Context, target string, body []byte) (status int, answer []byte) {
	do, known := operations[target]
	if !known {
		return http.StatusBadRequest, encode(fail("UnknownOperationException", "memaws has no operation %q", target))
	}
	_, name, _ := strings.Cut(target, ".")
	answer, failure := do(&request{Server: s, Call: Call{Operation: name}, ctx: ctx, body: body})
	switch {
	case failure != nil:
		return http.StatusBadRequest, encode(failure)
	case answer == nil:
		return http.StatusOK, []byte("{}")
	}
	return http.StatusOK, answer
}

// ServeHTTP answers for all three services at one address.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status, answer := s.Do(r.Context(), r.Header.Get("X-Amz-Target"), body)
	describe(w.Header(), answer)
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

// RoundTrip answers in process, whatever URL the request names.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	return Response(s.Do(r.Context(), r.Header.Get("X-Amz-Target"), body)), nil
}

// Response wraps an answer for the SDK.
func Response(status int, answer []byte) *http.Response {
	header := http.Header{}
	describe(header, answer)
	return &http.Response{StatusCode: status, Header: header, ContentLength: int64(len(answer)), Body: io.NopCloser(bytes.NewReader(answer))}
}

func describe(header http.Header, answer []byte) {
	header["Content-Type"] = []string{"application/x-amz-json-1.0"}
	header["Content-Length"] = []string{strconv.Itoa(len(answer))}
	header["X-Amz-Crc32"] = []string{strconv.FormatUint(uint64(crc32.ChecksumIEEE(answer)), 10)}
}

func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Every value comes from a request that was valid JSON.
	}
	return data
}

func (s *Server) newID() string {
	s.serial++
	return strconv.Itoa(s.serial)
}
