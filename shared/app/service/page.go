package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/paidonce/paidonce/shared/app/engine"
	"github.com/paidonce/paidonce/shared/app/wire"
	"github.com/paidonce/paidonce/shared/aws/dynamo"
	"github.com/paidonce/paidonce/shared/domain/event"
	"github.com/paidonce/paidonce/shared/domain/refusal"
	"github.com/paidonce/paidonce/shared/domain/store"
)

// parseWindow checks a list's window, and returns the range of an index that it selects.
func parseWindow(w wire.Window) (dynamo.Range, error) {
	r := dynamo.Range{From: event.At(w.Since), Until: event.At(w.Until), Backward: !w.Oldest, Limit: cmp.Or(w.Limit, 100)}
	if r.Limit < 1 || r.Limit > wire.MaxLimit {
		return r, refusal.Invalid.Errorf("limit", "must be from 1 to %d", wire.MaxLimit)
	}
	if w.Cursor == "" {
		return r, nil
	}
	position, err := base64.RawURLEncoding.DecodeString(w.Cursor)
	r.After = string(position)
	if err != nil || !isPosition(r.After) {
		return r, refusal.Invalid.Errorf("cursor", "is not one that a list gave")
	}
	return r, nil
}

// isPosition reports whether text has the form of an index's sort key: a time of 13 digits, "#" and an item's key.
func isPosition(text string) bool {
	stamp, key, _ := strings.Cut(text, "#")
	validStamp := len(stamp) == 13 && strings.Trim(stamp, "0123456789") == ""
	validKey := key != "" && utf8.ValidString(key) && !strings.ContainsFunc(key, unicode.IsControl)
	return len(text) <= 1024 && validStamp && validKey
}

// source gives one page of index entries.
type source func(context.Context, dynamo.Range) ([]dynamo.Entry, bool, error)

func (s *Service) index(index dynamo.Index) source {
	return func(ctx context.Context, r dynamo.Range) ([]dynamo.Entry, bool, error) {
		return s.stack.Table.Page(ctx, index, r)
	}
}

// indexAhead is index for a filter that can pass over entries without reading their items. It gives far more than the limit, in one round of calls.
func (s *Service) indexAhead(index dynamo.Index) source {
	return func(ctx context.Context, r dynamo.Range) ([]dynamo.Entry, bool, error) {
		r.Limit = entriesAhead / index.Partitions()
		stride, err := s.stack.Table.Stride(ctx, index, r)
		return stride.Entries, stride.More, err
	}
}

const (
	// entriesAhead is how many entries indexAhead takes from all partitions together. They cost about 120 read units.
	entriesAhead = 6000
	// maxRejected bounds how many items one request reads and then leaves out, so that a rare filter costs no more than a few pages.
	maxRejected = 200
	// timeReserve is the part of a request's time that filling a page leaves alone.
	// It covers the batch that is being read, and what a bulk decision then does with the page.
	timeReserve = 15 * time.Second
)

// list fills a page with the entries that show accepts.
func list[V any](ctx context.Context, s *Service, w wire.Window, from source, show func(*store.Tx, store.Key) (V, bool)) (wire.Page[V], error) {
	return listing[V]{
		from:   from,
		admits: func(dynamo.Entry) bool { return true },
		show:   func(tx *store.Tx, entry dynamo.Entry) (V, bool) { return show(tx, entry.Key) },
	}.page(ctx, s, w)
}

// listing is a list with its filter.
type listing[V any] struct {
	from source
	// admits is false for an entry whose item need not be read.
	admits func(dynamo.Entry) bool
	// show is false for an item that does not pass the filter.
	show func(*store.Tx, dynamo.Entry) (V, bool)
}

// page fills a page. If the first entries leave it short, it looks once further ahead.
func (l listing[V]) page(ctx context.Context, s *Service, w wire.Window) (wire.Page[V], error) {
	r, err := parseWindow(w)
	if err != nil {
		return wire.Page[V]{}, err
	}
	page := &pageBuilder[V]{items: newSizedList[V](maxAnswerSize), limit: r.Limit}
	for {
		entries, more, err := l.from(ctx, r)
		if err != nil {
			return wire.Page[V]{}, err
		}
		tookAll, err := l.fill(ctx, s, page, entries)
		if err != nil {
			return wire.Page[V]{}, err
		}
		if tookAll && !more {
			return wire.Page[V]{Items: page.items.views}, nil
		}
		lookedAhead := r.Limit == wire.MaxLimit || len(entries) >= wire.MaxLimit
		if !tookAll || lookedAhead || page.nextBatch() == 0 {
			return page.withNext(), nil
		}
		r.After = page.position
		r.Limit = wire.MaxLimit
	}
}

// fill adds entries to a page, and reports whether it got to their end.
// It stops at the page's limit, at maxAnswerSize, at maxRejected, or when time is short.
func (l listing[V]) fill(ctx context.Context, s *Service, page *pageBuilder[V], entries []dynamo.Entry) (bool, error) {
	admitted := slices.DeleteFunc(slices.Clone(entries), func(entry dynamo.Entry) bool { return !l.admits(entry) })
	for len(admitted) > 0 {
		batch := admitted[:min(len(admitted), page.nextBatch())]
		if len(batch) == 0 || page.started() && timeIsShort(ctx) {
			return false, nil
		}
		views, err := readBatch(ctx, s, batch, l.show)
		if err != nil || !page.addAll(batch, views) {
			return false, err
		}
		admitted = admitted[len(batch):]
	}
	if len(entries) > 0 {
		page.position = entries[len(entries)-1].Position
	}
	return true, nil
}

func timeIsShort(ctx context.Context) bool { return !engine.HasTime(ctx, timeReserve) }

// pageBuilder is a page that is being filled.
type pageBuilder[V any] struct {
	items *sizedList[V]
	limit int
	// position is that of the last entry that was added or filtered out. The next page starts after it.
	position string
	// rejected counts the items that were read and filtered out.
	rejected int
}

func (b *pageBuilder[V]) started() bool { return b.position != "" }

func (b *pageBuilder[V]) full() bool { return len(b.items.views) == b.limit }

// nextBatch is how many items to read next: those that the page lacks, and more as the filter proves rare. It is zero once the page must end.
func (b *pageBuilder[V]) nextBatch() int {
	if b.full() {
		return 0
	}
	lacking := b.limit - len(b.items.views)
	return min(batchSize, lacking+b.rejected, maxRejected-b.rejected)
}

// addAll adds the entries' views in order, passing over the nil ones. It reports whether the page had room for them all.
func (b *pageBuilder[V]) addAll(entries []dynamo.Entry, views []*V) bool {
	for i, view := range views {
		if b.full() {
			return false
		}
		if view == nil {
			b.rejected++
		} else if !b.items.add(*view) {
			return false
		}
		b.position = entries[i].Position
	}
	return true
}

func (b *pageBuilder[V]) withNext() wire.Page[V] {
	return wire.Page[V]{Items: b.items.views, Next: base64.RawURLEncoding.EncodeToString([]byte(b.position))}
}
