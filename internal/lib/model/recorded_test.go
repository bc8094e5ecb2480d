package model_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"remit/internal/lib/model"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
)

type recordedCall struct {
	Name      string
	Arguments map[string]any // the data's own shape
}

var finishReason = regexp.MustCompile(`"(finish|stop)_reason": ?"|"type":"response.completed"`)

func TestRecordedStreams(t *testing.T) {
	dir := testenv.Shared(t, "streams")
	replay(t, dir, model.OpenAI)
	replay(t, filepath.Join(dir, "responses"), model.Responses)
}

// replay checks the streams in a folder, which have that format unless they are Anthropic's.
func replay(t *testing.T, dir string, format model.Format) {
	var recorded map[string][]recordedCall
	if err := json.Unmarshal([]byte(read(t, filepath.Join(dir, "calls.json"))), &recorded); err != nil || len(recorded) == 0 {
		t.Fatalf("no recorded streams: %v", err)
	}
	for name, want := range recorded {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			format := format
			if strings.HasPrefix(name, "anthropic") {
				format = model.Anthropic
			}
			stream := read(t, filepath.Join(dir, name))
			server := modeltest.New(t, modeltest.Reply{Raw: stream})
			client := connect(t, format, server.URL)
			reply, err := client.Stream(t.Context(), hello, ignore)
			if err != nil || reply.Usage.Output == 0 {
				t.Fatalf("got %+v, %v", reply, err)
			}
			var got []recordedCall
			for _, b := range callsOf(reply) {
				c := recordedCall{Name: b.Name}
				if err := json.Unmarshal([]byte(b.Args), &c.Arguments); err != nil {
					t.Fatal(err)
				}
				got = append(got, c)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("calls = %v, want %v", got, want)
			}

			// Cut after each event, in the middle of each, and inside the finish reason itself.
			end := finishReason.FindStringIndex(stream)[1]
			for at := 1; at <= end; at++ {
				if at != end && stream[at-1] != '\n' && at%211 != 0 {
					continue
				}
				server.Add(modeltest.Reply{Raw: stream[:at]})
				if reply, err := client.Stream(t.Context(), hello, ignore); causeOf(err) != model.CutShort || len(reply.Blocks) > 0 {
					t.Fatalf("cut at byte %d: got %+v, %v", at, reply, err)
				}
			}
		})
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
