package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tmaxmax/go-sse"
)

// maxEvent bounds one event of a stream. Some servers send a whole call in one.
const maxEvent = 32 << 20

// An endpoint is a provider's address, with what every request to it carries.
type endpoint struct {
	Config
	base   *url.URL
	header http.Header
	client *http.Client
}

func (e endpoint) send(ctx context.Context, method string, to *url.URL, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = e.header.Clone()
	resp, err := e.client.Do(req)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

// models reads a listing, which both formats give in one shape.
func (e endpoint) models(ctx context.Context, listing *url.URL) (names []string, err error) {
	var page struct {
		Data []struct {
			ID string `json:"id"`
		} `json:"data"`
	}
	body, err := e.send(ctx, http.MethodGet, listing, nil)
	if err == nil {
		defer body.Close()
		err = json.NewDecoder(body).Decode(&page)
	}
	if err != nil {
		return nil, failure(ctx, err, nil, e.Key)
	}
	for _, m := range page.Data {
		names = append(names, m.ID)
	}
	return names, nil
}

// errOver is how the reader of a stream says that it needs no more.
var errOver = errors.New("the reply is whole")

// stream posts a request, and hands the data of each event to add. It always says why it
// ended, as a failure: whether the reply was whole by then is for the caller to tell.
func (e endpoint) stream(ctx context.Context, path string, request json.RawMessage, add func(data []byte) error) error {
	body, err := e.send(ctx, http.MethodPost, e.base.JoinPath(path), request)
	if err != nil {
		return failure(ctx, err, nil, e.Key)
	}
	defer body.Close()
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		if err != nil {
			return failure(ctx, err, nil, e.Key)
		}
		if strings.HasPrefix(event.Data, "[DONE]") {
			break
		}
		if event.Data == "" {
			continue
		}
		var sent struct {
			Error *json.RawMessage `json:"error"`
		}
		data := []byte(event.Data)
		if err = json.Unmarshal(data, &sent); event.Type == "error" || sent.Error != nil {
			return failure(ctx, nil, data, e.Key)
		}
		if err == nil {
			err = add(data)
		}
		if err != nil {
			return failure(ctx, err, nil, e.Key)
		}
	}
	return failure(ctx, nil, nil, e.Key)
}
