package wire

import "time"

// Health is how an endpoint is doing.
type Health string

// The healths of an endpoint. One whose connection is not well has that connection's status in their place.
const (
	EndpointReceiving Health = "receiving"
	EndpointQuiet     Health = "quiet"
	EndpointToCheck   Health = "check"
)

// Diagnosis is an endpoint with its health, its latest event and its recent problems.
type Diagnosis struct {
	Endpoint
	Health       Health    `json:"health" enum:"receiving,quiet,check,key_refused,stalled,webhooks_lost" doc:"Its connection's status, if that is not ok. Otherwise check if a trouble is not cleared, receiving if it had an event in the last 7 days, and quiet if it had none."`
	LastAccepted *Event    `json:"last_accepted,omitzero" doc:"The endpoint's latest event, or one from up to a minute before that. Test pings do not count."`
	Troubles     []Trouble `json:"troubles" nullable:"false" doc:"Requests in the last 7 days that were rejected or could not be used: the latest for each cause, newest first."`
}

// Trouble is a webhook that was rejected or could not be used, and its likely cause.
type Trouble struct {
	At      time.Time `json:"at"`
	Cause   string    `json:"cause" doc:"For a rejected signature: missing, malformed, wrong or stale. For a test event sent to a live stack: test_event. For a connection: key_refused, stalled or webhooks_lost. Otherwise a review reason."`
	Detail  string    `json:"detail"`
	Advice  string    `json:"advice"`
	Cleared string    `json:"cleared,omitempty" doc:"Why it no longer counts against the endpoint's health, if it does not."`
}

// MailTrouble is something in SES that keeps a destination's mail from buyers.
type MailTrouble struct {
	Destination string `json:"destination"`
	Cause       string `json:"cause" enum:"sender_unverified,sandbox,sending_paused,unchecked"`
	Advice      string `json:"advice"`
}

// AlertStatus is the state of the alert address's subscription to the alarms.
type AlertStatus string

// The states of that subscription.
const (
	AlertsConfirmed    AlertStatus = "confirmed"
	AlertsPending      AlertStatus = "pending"
	AlertsUnsubscribed AlertStatus = "unsubscribed"
	AlertsUnchecked    AlertStatus = "unchecked"
	AlertsOff          AlertStatus = "off"
)

// Alerts says whether a stack's alarms reach its alert address.
type Alerts struct {
	Topic           string      `json:"topic,omitempty" doc:"The ARN of the SNS topic that the alarms go to."`
	Address         string      `json:"address"`
	Status          AlertStatus `json:"status" enum:"confirmed,pending,unsubscribed,unchecked,off" doc:"It is unchecked if SNS did not answer, and off on a local stack, which has no alarms."`
	OtherRecipients int         `json:"other_recipients" doc:"How many other subscriptions to the topic are confirmed."`
	Advice          string      `json:"advice,omitempty" doc:"What is wrong and how to mend it, if anything is."`
}

// SignedRequest is a request ready to be posted.
type SignedRequest struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}
