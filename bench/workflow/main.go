// Workflow measures how many steps of workflows the real server commits in a second, and what waiting runs cost it.
package main

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite"

	"remit/bench/rig"
	"remit/internal/edge/wire"
)

var (
	passes  = flag.Int("passes", 200, "how many agent steps each run has")
	waiting = flag.Int("waiting", 10_000, "how many runs wait for an approval")
)

const (
	looping = `name: looping
steps:
  - {id: each, while: "true", max: %d, do: [{id: write, agent: writer, prompt: "Improve this: {{ previous }}"}]}`
	asking = `name: asking
steps:
  - {id: write, agent: writer, prompt: "Write about {{ input }}"}
  - {id: review, approval: {approvers: [owner], show: "{{ steps.write.output }}"}}`
)

func main() { rig.Main(measure) }

// An installation is a running server, whose database is read behind its back.
type installation struct {
	*rig.Server
	db        *sql.DB
	model     *httptest.Server
	workspace string
}

func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"A better text."},"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":30}}`+"\n\n")
	}))
	defer model.Close()
	rig.Table("What", "Result", "Target")
	user := func(name string) rig.User { return rig.User{Program: program, Home: filepath.Join(scratch, name)} }
	if err := install(user("steps"), model, (*installation).steps); err != nil {
		return err
	}
	// The room that a busy server gives its heap would hide what the waiting runs take.
	return install(user("wait"), model, (*installation).wait, "GOGC=20")
}

func install(user rig.User, model *httptest.Server, use func(*installation) error, env ...string) (err error) {
	in := &installation{model: model}
	in.Server, err = user.Serve(append(env, "REMIT_MODEL=openai/instant", "OPENAI_BASE_URL="+model.URL)...)
	if err != nil {
		return err
	}
	defer in.Kill()
	in.db, err = sql.Open("sqlite", "file:"+filepath.Join(user.Data(), "remit.db")+"?mode=ro&_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	defer in.db.Close()
	in.workspace, err = post(in, "/workspaces", wire.OpenWorkspace{Folder: user.Project()})
	_, errAgent := user.Run("agent", "add", "writer", "--instructions", "Write well.")
	_, errPrice := in.Request(http.MethodPut, "/api/v1/prices", `{"model":"openai/instant","input":"3","output":"15"}`)
	if err := errors.Join(err, errAgent, errPrice); err != nil {
		return err
	}
	return use(in)
}

// post returns the id in the answer.
func post[Body any](in *installation, path string, body Body) (string, error) {
	sent, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	said, err := in.Request(http.MethodPost, "/api/v1"+path, string(sent))
	var answer struct{ ID string }
	err = cmp.Or(err, json.Unmarshal([]byte(said), &answer))
	return answer.ID, err
}

func (in *installation) publish(yaml string) (string, error) {
	id, err := post(in, "/workflows", wire.WorkflowFile{YAML: yaml, Workspace: in.workspace})
	if err != nil {
		return "", err
	}
	return post(in, "/workflows/"+id+"/versions", wire.Publishing{})
}

// run starts so many runs, and returns when they are all in that state.
func (in *installation) run(workflow string, runs int, state string) error {
	before, err := in.count(`runs WHERE state = '` + state + `'`)
	if err != nil {
		return err
	}
	var started atomic.Int64
	var starters sync.WaitGroup
	errs := make([]error, 8)
	for s := range errs {
		starters.Go(func() {
			for errs[s] == nil && started.Add(1) <= int64(runs) {
				_, errs[s] = post(in, "/workflows/"+workflow+"/runs", wire.WorkflowInput{Input: "the week"})
			}
		})
	}
	starters.Wait()
	err = errors.Join(errs...)
	for busy := 1; busy > 0 && err == nil; time.Sleep(20 * time.Millisecond) {
		busy, err = in.count(`runs WHERE state IN ('ready', 'running')`)
	}
	if after, failed := in.count(`runs WHERE state = '` + state + `'`); err != nil || failed != nil || after-before != runs {
		return cmp.Or(err, failed, fmt.Errorf("only %d of %d runs are %s", after-before, runs, state))
	}
	return nil
}

func (in *installation) count(rows string) (n int, err error) {
	err = in.db.QueryRow("SELECT count(*) FROM " + rows).Scan(&n)
	return n, err
}

func (in *installation) steps() error {
	workflow, err := in.publish(fmt.Sprintf(looping, *passes))
	if err != nil {
		return err
	}
	const done = `workflow_steps WHERE step_id = 'write' AND state = 'succeeded'`
	for _, runs := range []int{1, 32} {
		before, errBefore := in.count(done)
		began := time.Now()
		err := in.run(workflow, runs, "succeeded")
		took := time.Since(began)
		after, errAfter := in.count(done)
		if err := errors.Join(err, errBefore, errAfter); err != nil {
			return err
		}
		if rate := float64(after-before) / took.Seconds(); runs == 1 {
			rig.Row("Agent steps of one run, one after another | %.0f a second | ", rate)
		} else {
			rig.Row("Agent steps of %d runs at once | %.0f a second | %s", runs, rate, rig.Target("At least 500", rate >= 500))
		}
	}
	return nil
}

// wait compares with a server that has been as busy, so that what working needs is in both figures.
func (in *installation) wait() error {
	workflow, err := in.publish(asking)
	if err != nil {
		return err
	}
	const first = 500
	var memory, goroutines [2]int64
	var page [2]time.Duration
	for i, runs := range []int{first, *waiting} {
		if err := in.run(workflow, runs, "waiting"); err != nil {
			return err
		}
		time.Sleep(3 * time.Second)
		memory[i] = in.Figure("status", "RssAnon")
		var errPage error
		goroutines[i], err = in.goroutines()
		page[i], errPage = in.time("/approvals")
		if err != nil || errPage != nil {
			return errors.Join(err, errPage)
		}
	}
	added := float64(memory[1]-memory[0]) / 1e6
	rig.Row("Memory that %d more waiting runs add to %d | %.1f MB | %s", *waiting, first, added, rig.Target("Under 20 MB", added < 20))
	rig.Row("Goroutines before and after | %d and %d | %s", goroutines[0], goroutines[1], rig.Target("No more", goroutines[1] <= goroutines[0]))
	rig.Row("The inbox's page before and after | %s and %s | ", rig.Millis(page[0]), rig.Millis(page[1]))
	return nil
}

// goroutines leaves out those of connections, which come and go with the requests.
func (in *installation) goroutines() (int64, error) {
	http.DefaultClient.CloseIdleConnections()
	in.model.CloseClientConnections()
	time.Sleep(100 * time.Millisecond)
	metrics, err := in.Request(http.MethodGet, "/metrics", "")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimPrefix(regexp.MustCompile(`(?m)^go_goroutines \d+`).FindString(metrics), "go_goroutines "), 10, 64)
}

func (in *installation) time(path string) (time.Duration, error) {
	times := make([]time.Duration, 9)
	for i := range times {
		began := time.Now()
		if _, err := in.Request(http.MethodGet, path, ""); err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
	}
	return rig.Median(times), nil
}
