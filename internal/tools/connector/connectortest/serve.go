package connectortest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const flag = "-connectortest"

// Main serves and exits, if this process was started as a connector.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != flag {
		return
	}
	dir := os.Args[2]
	note(dir, "processes", strconv.Itoa(os.Getpid()))
	fmt.Println("Listening on stdio") // as many servers wrongly do
	requests := json.NewDecoder(os.Stdin)
	for {
		var r request
		var script Script
		if requests.Decode(&r) != nil {
			os.Exit(0)
		}
		data, err := os.ReadFile(filepath.Join(dir, "script"))
		must(err)
		must(json.Unmarshal(data, &script))
		if r.Method == "tools/call" {
			note(dir, "calls", r.Params.Name+" "+string(r.Params.Arguments))
		}
		if r.ID != nil {
			script.answer(r)
		}
	}
}

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
		Meta         struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
}

func (r request) reply(kind, value string) {
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,%q:%s}`+"\n", r.ID, kind, strings.ReplaceAll(value, "\n", " "))
}

func (r request) say(words string) {
	quoted, err := json.Marshal(words)
	must(err)
	r.reply("result", `{"content":[{"type":"text","text":`+string(quoted)+`}]}`)
}

func (r request) progress() {
	const format = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":100}}` + "\n"
	for done := 0; r.Params.Meta.ProgressToken != nil && done <= 100; done += 50 {
		fmt.Printf(format, r.Params.Meta.ProgressToken, done)
		time.Sleep(50 * time.Millisecond)
	}
}

func (s Script) answer(r request) {
	switch {
	case r.Method == "initialize":
		r.reply("result", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}},
			"serverInfo":{"name":"test","version":"1"}}`)
	case r.Method == "tools/list":
		from, _ := strconv.Atoi(r.Params.Cursor)
		to, next := min(from+2, len(s.Tools)), ""
		if to < len(s.Tools) {
			next = strconv.Itoa(to)
		} else if s.Circle {
			next = "2"
		}
		r.reply("result", fmt.Sprintf(`{"tools":[%s],"nextCursor":%q}`, strings.Join(s.Tools[from:to], ","), next))
	case r.Method == "tools/call" && s.Results[r.Params.Name] != "":
		r.reply("result", s.Results[r.Params.Name])
	case r.Method == "tools/call":
		r.progress()
		obey(r)
	case s.Discover == "die":
		os.Exit(1)
	case s.Discover != "ignore":
		r.reply("error", `{"code":-32601,"message":"Method not found"}`)
	}
}

func obey(r request) {
	var args struct{ Do string }
	_ = json.Unmarshal(r.Params.Arguments, &args) // other arguments are repeated
	switch args.Do {
	case "hang":
		time.Sleep(time.Hour)
	case "die":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(3)
	case "flood":
		fmt.Println(strings.Repeat("x", 17<<20))
	case "refuse":
		r.reply("error", `{"code":-32000,"message":"not today"}`)
	case "env":
		r.say(strings.Join(os.Environ(), "\n"))
	case "announce":
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		fallthrough
	default:
		r.say(string(r.Params.Arguments))
	}
}

func note(dir, file, line string) {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(err)
	_, err = fmt.Fprintln(f, line)
	must(err)
	must(f.Close())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
