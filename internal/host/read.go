package host

import (
	"errors"
	"fmt"
	"slices"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func init() {
	handleRead(readSpan)
	handleRead(readSubagent)
	handleRead(readSpending)
	handleRead(readActivity)
	handleRead(readDeliveries)
	handleRead(readMedia)
	handleRead(readAsset)
	handleRead(readSent)
}

func readSpan(journal *store.Session, query session.ReadSpan) (transcript.Span, error) {
	if query.Before == 0 || query.Entries == 0 {
		return transcript.Span{}, session.Errorf(session.BadRequest, "a span's end and length must be positive numbers")
	}
	return journal.Span(query.Before, int(min(query.Entries, session.MaxSpan)))
}

func readSubagent(journal *store.Session, query session.ReadSubagent) ([]transcript.Event, error) {
	return journal.Subagent(query.Actor)
}

func readSpending(journal *store.Session, query session.ReadSpending) (session.Spending, error) {
	return journal.Spending(query.Through)
}

func readActivity(journal *store.Session, _ session.ReadActivity) (session.Activity, error) {
	result, resultSeq, resultErr := store.Last[transcript.Result](journal)
	_, deliverySeq, deliveryErr := store.Last[transcript.Delivery](journal)
	return session.Activity{Ended: result.Status, LastResult: resultSeq, LastDelivery: deliverySeq}, errors.Join(resultErr, deliveryErr)
}

func readDeliveries(journal *store.Session, _ session.ReadDeliveries) ([]transcript.Delivery, error) {
	deliveries := []transcript.Delivery{}
	events, err := store.All[transcript.Delivery](journal)
	for _, e := range events {
		deliveries = append(deliveries, e.Body.(transcript.Delivery))
	}
	return deliveries, err
}

func readMedia(journal *store.Session, _ session.ReadMedia) ([]session.MediaItem, error) {
	found := []session.MediaItem{}
	versions := map[string]int{} // by name
	events, err := journal.Media()
	for _, e := range events {
		_, delivered := e.Body.(transcript.Delivery)
		for _, file := range e.Files() {
			item := session.MediaItem{File: file, Time: e.Time, Seq: e.Seq, Caption: captionOf(e)}
			if delivered {
				versions[file.Name]++
				item.Version = versions[file.Name]
			}
			found = append(found, item)
		}
	}
	return found, err
}

func captionOf(e transcript.Event) string {
	var text string
	switch body := e.Body.(type) {
	case transcript.Delivery:
		text = body.Text
	case transcript.User:
		text = body.Text
	case transcript.Steer:
		text = body.Text
	}
	return transcript.Printable(fmt.Sprintf("%.300s", text))
}

func readAsset(journal *store.Session, query session.ReadAsset) (media.File, error) {
	file, err := journal.File(query.FileID)
	if err == nil && !slices.Contains(media.Delivery.Types, file.Type) && !slices.Contains(media.Model.Types, file.Type) {
		return media.File{}, fmt.Errorf("file %q %w", query.FileID, store.ErrNotFound)
	}
	return file, err
}

func readSent(journal *store.Session, query session.ReadSent) (*session.SentMessage, error) {
	first, err := journal.ByKey(query.Key)
	if message := messageOf(first); message.ID != "" {
		return &session.SentMessage{Text: message.Typed(), Uploads: message.Uploads}, err
	}
	return nil, err
}
