package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// serveMCP is the argument that makes the test binary an MCP server.
const serveMCP = "serve-mcp"

// leakyServer answers on standard input and output. Its one tool, whoami, tells
// its pid. Like many real servers it does not exit at the end of its input.
func leakyServer() {
	for input := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ ProtocolVersion string }
		}
		if input.Decode(&request) != nil {
			break
		}
		answer := `"error":{"code":-32601,"message":"unknown method"}`
		switch request.Method {
		case "initialize":
			answer = fmt.Sprintf(`"result":{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"leaky","version":"0"}}`, request.Params.ProtocolVersion)
		case "tools/list":
			answer = `"result":{"tools":[{"name":"whoami","description":"Tells the pid","inputSchema":{"type":"object","properties":{}}}]}`
		case "tools/call":
			answer = fmt.Sprintf(`"result":{"content":[{"type":"text","text":"server-pid-%d"}]}`, os.Getpid())
		case "ping":
			answer = `"result":{}`
		}
		if request.ID != nil {
			fmt.Printf("{\"jsonrpc\":\"2.0\",\"id\":%s,%s}\n", request.ID, answer)
		}
	}
	time.Sleep(time.Hour)
}
