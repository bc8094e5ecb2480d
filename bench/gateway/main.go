// Gateway measures MCP calls through Remit beside direct ones: the same client, the same
// server, in one run. Remit runs as it ships, on SQLite. Run it from the project's folder.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"remit/bench/rig"
	"remit/internal/edge/wire"
)

var (
	calls   = flag.Int("calls", 2000, "calls on each side, for the median")
	clients = flag.Int("clients", 32, "clients at once, for the throughput")
	round   = flag.Duration("round", time.Second, "length of each round of the throughput")
	serves  = flag.Bool("serve", false, "be the MCP server that is called")
)

func main() {
	flag.Parse()
	if *serves {
		log.Fatal(serveTool())
	}
	rig.Main(func(scratch string) error { return measure(context.Background(), scratch) })
}

func measure(ctx context.Context, scratch string) error {
	direct, stop, err := startTool()
	if err != nil {
		return err
	}
	defer stop()
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	user := rig.User{Program: program, Home: filepath.Join(scratch, "home")}
	server, err := user.Serve()
	if err != nil {
		return err
	}
	defer server.Kill()
	gateway, err := connectThrough(user, server.URL, direct)
	if err != nil {
		return err
	}
	rig.Table("What", "Direct", "Through Remit", "Difference")
	if err := latency(ctx, direct, gateway, scratch); err != nil {
		return err
	}
	if err := throughput(ctx, direct, gateway); err != nil {
		return err
	}
	_, err = user.Run("audit", "verify")
	return err
}

// startTool starts this program again, as the server.
func startTool() (direct *side, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command(self, "-serve")
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, fmt.Errorf("starting the tool's server: %w", err)
	}
	stop = func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	}
	url, _ := bufio.NewReader(output).ReadString('\n') // without it, the first call fails
	return &side{url: strings.TrimSpace(url), tool: "work"}, stop, nil
}

// connectThrough sets Remit up as a user would: the server as a connector, and an agent that is bound to a grant.
func connectThrough(user rig.User, url string, direct *side) (*side, error) {
	if _, err := user.Run("connector", "add", "bench", "--trust", "--price", "0", "--url", direct.url); err != nil {
		return nil, err
	}
	var grant wire.Grant
	if err := user.RunJSON(&grant, "grant", "issue", "--tools", "bench_work", "--limit", "1"); err != nil {
		return nil, err
	}
	var token wire.Credential
	if err := user.RunJSON(&token, "token", "add", "bench", "--agent"); err != nil {
		return nil, err
	}
	gateway := &side{url: url + "/mcp", token: token.Secret, tool: "bench_work"}
	if err := gateway.bind(grant.BindCode); err != nil {
		return nil, fmt.Errorf("binding the grant: %w", err)
	}
	return gateway, nil
}
