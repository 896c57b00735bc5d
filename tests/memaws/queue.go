package memaws

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/btree"
	"github.com/tidwall/gjson"
)

const (
	queueURL        = "http://127.0.0.1/000000000000/"
	queueARN        = "arn:aws:sqs:us-east-1:000000000000:"
	maxBatchEntries = 10
)

// queue is a standard queue. It happens to keep order, and to repeat a message only when its visibility ends.
type queue struct {
	visibility  time.Duration
	deadLetters string
	maxReceives int
	// messages is ordered by when each is visible. byID has the same ones.
	messages *btree.BTreeG[*message]
	byID     map[string]*message
	// changed is closed and replaced when a message may have become visible sooner.
	changed chan struct{}
}

type message struct {
	id, body      string
	sent, visible time.Time
	receives      int
}

func (m *message) less(n *message) bool {
	return cmp.Or(m.visible.Compare(n.visible), len(m.id)-len(n.id), strings.Compare(m.id, n.id)) < 0
}

// show adds a message, or moves it, to become visible after a delay.
func (q *queue) show(m *message, delay time.Duration) {
	q.messages.Delete(m)
	m.visible = time.Now().Add(delay)
	q.messages.Set(m)
	q.byID[m.id] = m
}

func (q *queue) remove(m *message) {
	q.messages.Delete(m)
	delete(q.byID, m.id)
}

func (q *queue) wake() {
	close(q.changed)
	q.changed = make(chan struct{})
}

func (r *request) queue(url string) (*queue, *exception) {
	r.Resource = url
	if q, ok := r.queues[path.Base(url)]; ok {
		return q, nil
	}
	return nil, fail("QueueDoesNotExist", "there is no queue %q", url)
}

func (r *request) createQueue(in struct {
	QueueName  string
	Attributes struct{ MessageRetentionPeriod, VisibilityTimeout, RedrivePolicy string }
},
) ([]byte, *exception) {
	visibility, err := time.ParseDuration(cmp.Or(in.Attributes.VisibilityTimeout, "30") + "s")
	if err != nil {
		return nil, fail("InvalidAttributeValue", "VisibilityTimeout: %v", err)
	}
	if _, missing := r.queue(queueURL + in.QueueName); missing != nil {
		redrive := gjson.Parse(in.Attributes.RedrivePolicy)
		r.queues[in.QueueName] = &queue{
			visibility: visibility, maxReceives: int(redrive.Get("maxReceiveCount").Int()),
			deadLetters: strings.TrimPrefix(redrive.Get("deadLetterTargetArn").Str, queueARN),
			messages:    btree.NewBTreeGOptions((*message).less, btree.Options{NoLocks: true}),
			byID:        map[string]*message{}, changed: make(chan struct{}),
		}
	}
	return fmt.Appendf(nil, `{"QueueUrl":%q}`, r.Resource), nil
}

func (r *request) getQueueAttributes(in struct {
	URL            string `json:"QueueUrl"`
	AttributeNames []string
},
) ([]byte, *exception) {
	q, failure := r.queue(in.URL)
	if failure != nil {
		return nil, failure
	}
	hidden := 0
	q.messages.Ascend(&message{visible: time.Now().Add(1)}, func(*message) bool { hidden++; return true })
	return fmt.Appendf(nil, `{"Attributes":{"QueueArn":%q,"ApproximateNumberOfMessages":"%d","ApproximateNumberOfMessagesNotVisible":"%d"}}`,
		queueARN+path.Base(in.URL), len(q.byID)-hidden, hidden), nil
}

func (r *request) deleteQueue(in struct {
	URL string `json:"QueueUrl"`
},
) ([]byte, *exception) {
	_, failure := r.queue(in.URL)
	delete(r.queues, path.Base(in.URL))
	return nil, failure
}

type batch struct {
	URL     string `json:"QueueUrl"`
	Entries []batchEntry
}

type batchEntry struct {
	ID                         string `json:"Id"`
	Group                      string `json:"MessageGroupId"`
	MessageBody, ReceiptHandle string
}

// each answers a batch. Its function returns the entry's further result fields, or else an error code.
func (r *request) each(in batch, do func(*queue, batchEntry) (fields, code string)) ([]byte, *exception) {
	q, failure := r.queue(in.URL)
	switch {
	case failure != nil:
		return nil, failure
	case len(in.Entries) == 0:
		return nil, fail("EmptyBatchRequest", "the batch has no entries")
	case len(in.Entries) > maxBatchEntries:
		return nil, fail("TooManyEntriesInBatchRequest", "a batch takes at most %d entries", maxBatchEntries)
	}
	for i, e := range in.Entries {
		if slices.ContainsFunc(in.Entries[:i], func(other batchEntry) bool { return other.ID == e.ID }) {
			return nil, fail("BatchEntryIdsNotDistinct", "the id %q is repeated", e.ID)
		}
	}
	var successful, failed []string
	for _, e := range in.Entries {
		if fields, code := do(q, e); code != "" {
			failed = append(failed, fmt.Sprintf(`{"Id":%q,"SenderFault":true,"Code":%q}`, e.ID, code))
		} else {
			successful = append(successful, fmt.Sprintf(`{"Id":%q%s}`, e.ID, fields))
		}
	}
	r.Messages = len(successful)
	return fmt.Appendf(nil, `{"Successful":%s,"Failed":%s}`, array(successful), array(failed)), nil
}

var (
	validBody  = regexp.MustCompile(`^[\t\n\r -\x{FFFD}\x{10000}-\x{10FFFF}]+$`)
	validGroup = regexp.MustCompile(`^[!-~]{0,128}$`)
)

func (r *request) sendMessageBatch(in batch) ([]byte, *exception) {
	return r.each(in, func(q *queue, e batchEntry) (string, string) {
		if !validBody.MatchString(e.MessageBody) || !validGroup.MatchString(e.Group) {
			return "", "InvalidParameterValue"
		}
		m := &message{id: r.newID(), body: e.MessageBody, sent: time.Now()}
		q.show(m, 0)
		q.wake()
		return fmt.Sprintf(`,"MessageId":%q,"MD5OfMessageBody":%q`, m.id, checksum(m.body)), ""
	})
}

func checksum(body string) string {
	sum := md5.Sum([]byte(body))
	return hex.EncodeToString(sum[:])
}

func (r *request) receiveMessage(in struct {
	URL                                  string `json:"QueueUrl"`
	MaxNumberOfMessages, WaitTimeSeconds int
	MessageSystemAttributeNames          []string
},
) ([]byte, *exception) {
	if in.MaxNumberOfMessages > maxBatchEntries || in.WaitTimeSeconds > 20 {
		return nil, fail("InvalidParameterValue", "a receive takes at most %d messages and 20 seconds", maxBatchEntries)
	}
	for end := time.Now().Add(time.Duration(in.WaitTimeSeconds) * time.Second); ; {
		q, failure := r.queue(in.URL)
		if failure != nil {
			return nil, failure
		}
		taken, wait := r.take(q, max(in.MaxNumberOfMessages, 1)), time.Until(end)
		r.Messages = len(taken)
		if len(taken) > 0 || wait <= 0 {
			return fmt.Appendf(nil, `{"Messages":%s}`, array(taken)), nil
		}
		if next, ok := q.messages.Min(); ok {
			wait = min(wait, time.Until(next.visible))
		}
		changed := q.changed
		r.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(wait):
		case <-r.ctx.Done():
		}
		r.mu.Lock()
		if r.ctx.Err() != nil {
			return nil, nil
		}
	}
}

// take hides and returns visible messages, and moves those received too often to the dead-letter queue.
func (r *request) take(q *queue, limit int) (taken []string) {
	for now := time.Now(); len(taken) < limit; {
		m, ok := q.messages.Min()
		if !ok || m.visible.After(now) {
			break
		}
		if dead, ok := r.queues[q.deadLetters]; ok && m.receives >= q.maxReceives {
			q.remove(m)
			dead.show(m, 0)
			dead.wake()
			continue
		}
		m.receives++
		q.show(m, max(q.visibility, 1))
		taken = append(taken, fmt.Sprintf(
			`{"MessageId":%q,"ReceiptHandle":%q,"Body":%s,"MD5OfBody":%q,"Attributes":{"ApproximateReceiveCount":"%d","SentTimestamp":"%d"}}`,
			m.id, m.handle(), encode(m.body), checksum(m.body), m.receives, m.sent.UnixMilli()))
	}
	return taken
}

func (m *message) handle() string { return m.id + "/" + strconv.Itoa(m.receives) }

// held returns the message whose latest receipt has this handle.
func (q *queue) held(handle string) (*message, bool) {
	m, ok := q.byID[path.Dir(handle)]
	return m, ok && m.handle() == handle
}

func (r *request) changeMessageVisibility(in struct {
	URL               string `json:"QueueUrl"`
	ReceiptHandle     string
	VisibilityTimeout int
},
) ([]byte, *exception) {
	q, failure := r.queue(in.URL)
	if failure != nil {
		return nil, failure
	}
	m, ok := q.held(in.ReceiptHandle)
	if !ok {
		return nil, fail("ReceiptHandleIsInvalid", "no message has that receipt handle")
	}
	q.show(m, time.Duration(in.VisibilityTimeout)*time.Second)
	q.wake()
	return nil, nil
}

// deleteMessageBatch takes an outdated handle without deleting anything, as SQS may.
func (r *request) deleteMessageBatch(in batch) ([]byte, *exception) {
	return r.each(in, func(q *queue, e batchEntry) (string, string) {
		if m, ok := q.held(e.ReceiptHandle); ok {
			q.remove(m)
		}
		return "", ""
	})
}
