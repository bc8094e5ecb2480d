package model_test

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"remit/internal/lib/model"
	"remit/internal/lib/model/modeltest"
)

// The files in testdata hold this conversation in the shape that each maker's own Go SDK gives it.
func TestRequestsHaveTheMakersShape(t *testing.T) {
	eachFormat(t, func(t *testing.T, format model.Format) {
		server := modeltest.New(t, modeltest.Reply{Thinking: "Hm."}, modeltest.Say("Done."))
		client := connect(t, format, server.URL)
		thought, err := client.Stream(t.Context(), hello, ignore)
		if err != nil {
			t.Fatal(err)
		}
		req, picture := hello, screenshot(t, 1, 1)
		req.MaxTokens, req.Messages = 100, []model.Message{
			hello.Messages[0],
			{Role: model.Assistant, Blocks: append(thought.Blocks,
				model.Block{Kind: model.Text, Text: "Adding."}, model.Block{Kind: model.Call, CallID: "a:1", Name: "add", Args: `{"a":1}`},
			)},
			user(
				model.Block{Kind: model.Result, CallID: "a:1", Failed: true}, model.Block{Kind: model.Text, Text: "And these?"},
				picture, model.Block{Kind: model.PDF, Name: "a.pdf", Data: []byte("pdf")},
			),
		}
		if _, err := client.Stream(t.Context(), req, ignore); err != nil {
			t.Fatal(err)
		}
		var got, want any // JSON of any shape, whose keys may come in any order
		body := strings.ReplaceAll(server.Last().Body, base64.StdEncoding.EncodeToString(picture.Data), "cG5n")
		makers := read(t, "testdata/"+string(format)+".json")
		if json.Unmarshal([]byte(body), &got) != nil || json.Unmarshal([]byte(makers), &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("the request is %s", body)
		}
	})
}
