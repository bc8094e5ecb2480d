// Workflow measures how many steps of workflows the real server commits in a second, and what waiting runs cost it.
package main

import (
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
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"A better text."},"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":900,"completion_tokens":30}}`+"\n\n")
	}))
	defer model.Close()
	rig.Table("What", "Result", "Target")
	user := func(name string) rig.User { return rig.User{Program: program, Home: filepath.Join(scratch, name)} }
	if err := install(user("steps"), model, (*installation).steps); err != nil {
		return err
	}
	// The room that the collector leaves by default would hide what the waiting runs take.
	return install(user("wait"), model, (*installation).wait, "GOGC=20")
}

// install starts a server with a workspace, an agent and a price, and has it used.
func install(user rig.User, model *httptest.Server, use func(*installation) error, env ...string) error {
	server, err := user.Serve(append(env, "REMIT_MODEL=openai/instant", "OPENAI_BASE_URL="+model.URL)...)
	if err != nil {
		return err
	}
	defer server.Kill()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(user.Data(), "remit.db")+"?mode=ro&_pragma=busy_timeout(10000)")
	if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	defer db.Close()

	workspace, err := post(server, "/workspaces", wire.OpenWorkspace{Folder: user.Project()})
	if err != nil {
		return err
	}
	if _, err := user.Run("agent", "add", "writer", "--instructions", "Write well."); err != nil {
		return err
	}
	if _, err := user.Run("model", "price", "openai/instant", "--input", "3", "--output", "15"); err != nil {
		return err
	}
	return use(&installation{Server: server, db: db, model: model, workspace: workspace})
}

// post returns the id in the answer.
func post[Body any](server *rig.Server, path string, body Body) (string, error) {
	sent, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	said, err := server.Request(http.MethodPost, "/api/v1"+path, string(sent))
	if err != nil {
		return "", err
	}
	var answer struct{ ID string }
	if err := json.Unmarshal([]byte(said), &answer); err != nil {
		return "", fmt.Errorf("reading the answer of %s: %w", path, err)
	}
	return answer.ID, nil
}

func (in *installation) publish(yaml string) (string, error) {
	id, err := post(in.Server, "/workflows", wire.WorkflowFile{YAML: yaml, Workspace: in.workspace})
	if err != nil {
		return "", err
	}
	return post(in.Server, "/workflows/"+id+"/versions", wire.Publishing{})
}

// run starts so many runs, and returns when they are all in that state.
func (in *installation) run(workflow string, runs int, state string) error {
	inState := `runs WHERE state = '` + state + `'`
	before, err := in.count(inState)
	if err != nil {
		return err
	}
	if err := in.start(workflow, runs); err != nil {
		return err
	}
	if err := in.awaitRest(); err != nil {
		return err
	}
	after, err := in.count(inState)
	if err != nil {
		return err
	}
	if after-before != runs {
		return fmt.Errorf("only %d of %d runs are %s", after-before, runs, state)
	}
	return nil
}

// start starts so many runs, eight at a time.
func (in *installation) start(workflow string, runs int) error {
	var started atomic.Int64
	var starters sync.WaitGroup
	errs := make([]error, 8)
	for s := range errs {
		starters.Go(func() {
			for errs[s] == nil && started.Add(1) <= int64(runs) {
				_, errs[s] = post(in.Server, "/workflows/"+workflow+"/runs", wire.WorkflowInput{Input: "the week"})
			}
		})
	}
	starters.Wait()
	return errors.Join(errs...)
}

// awaitRest returns once no run has work to do.
func (in *installation) awaitRest() error {
	for {
		busy, err := in.count(`runs WHERE state IN ('ready', 'running')`)
		if err != nil || busy == 0 {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (in *installation) count(rows string) (int, error) {
	var n int
	if err := in.db.QueryRow("SELECT count(*) FROM " + rows).Scan(&n); err != nil {
		return 0, fmt.Errorf("counting %s: %w", rows, err)
	}
	return n, nil
}

func (in *installation) steps() error {
	workflow, err := in.publish(fmt.Sprintf(looping, *passes))
	if err != nil {
		return err
	}
	rate, err := in.stepRate(workflow, 1)
	if err != nil {
		return err
	}
	rig.Row("Agent steps of one run, one after another | %.0f a second | ", rate)

	const together = 32
	rate, err = in.stepRate(workflow, together)
	if err != nil {
		return err
	}
	rig.Row("Agent steps of %d runs at once | %.0f a second | %s", together, rate, rig.Target("At least 500", rate >= 500))
	return nil
}

// stepRate returns how many agent steps a second so many runs take between them.
func (in *installation) stepRate(workflow string, runs int) (float64, error) {
	const done = `workflow_steps WHERE step_id = 'write' AND state = 'succeeded'`
	before, err := in.count(done)
	if err != nil {
		return 0, err
	}
	took, err := rig.Timed(func() error { return in.run(workflow, runs, "succeeded") })
	if err != nil {
		return 0, err
	}
	after, err := in.count(done)
	if err != nil {
		return 0, err
	}
	return float64(after-before) / took.Seconds(), nil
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
		goroutines[i], err = in.goroutines()
		if err != nil {
			return err
		}
		page[i], err = in.medianTime("/approvals")
		if err != nil {
			return err
		}
	}
	added := float64(memory[1]-memory[0]) / 1e6
	rig.Row("Memory that %d more waiting runs add to %d | %.1f MB | %s", *waiting, first, added, rig.Target("Under 20 MB", added < 20))
	rig.Row("Goroutines before and after | %d and %d | %s",
		goroutines[0], goroutines[1], rig.Target("No more", goroutines[1] <= goroutines[0]))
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
	const name = "go_goroutines "
	line := regexp.MustCompile(`(?m)^` + name + `\d+`).FindString(metrics)
	return strconv.ParseInt(strings.TrimPrefix(line, name), 10, 64)
}

func (in *installation) medianTime(path string) (time.Duration, error) {
	times := make([]time.Duration, 9)
	for i := range times {
		took, err := in.TimePage(path)
		if err != nil {
			return 0, err
		}
		times[i] = took
	}
	return rig.Median(times), nil
}
