package clients

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

// call is a tool call, with its arguments in JSON. The zero value ends the conversation.
type call struct{ namespace, tool, arguments string }

// conversation is what the model says to one client, turn by turn. The client waits for each.
type conversation struct {
	mu    sync.Mutex
	calls []call
	// heard has the client's request at each turn.
	heard map[int]string
}

// say adds a turn, and returns the number of the next.
func (c *conversation) say(next call) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, next)
	return len(c.calls)
}

func (c *conversation) request(turn int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heard[turn]
}

func (c *conversation) answer(turn int, request string) (_ call, ready bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.heard[turn] = request; turn < len(c.calls) {
		return c.calls[turn], true
	}
	return call{}, false
}

// model stands in for the APIs of Anthropic, OpenAI and Google. A prompt names its conversation.
type model struct{ conversations sync.Map }

func (m *model) begin() (prompt string, _ *conversation) {
	prompt, c := "conversation-"+rand.Text(), &conversation{heard: map[int]string{}}
	m.conversations.Store(prompt, c)
	return prompt, c
}

var (
	promptPattern = regexp.MustCompile(`conversation-[A-Z2-7]{26}`)
	// A request repeats the conversation so far, so the results in it count the turns.
	resultPattern = regexp.MustCompile(`"type":"(tool_result|function_call_output)"|"functionResponse":`)
)

// next waits for the turn's call. A request with no tools, such as one for a title, gets none.
func (m *model) next(r *http.Request, body string) call {
	var request struct{ Tools []json.RawMessage }
	c, known := m.conversations.Load(promptPattern.FindString(body))
	if json.Unmarshal([]byte(body), &request) != nil || len(request.Tools) == 0 || !known {
		return call{}
	}
	for turn := len(resultPattern.FindAllString(body, -1)); r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		if next, ready := c.(*conversation).answer(turn, body); ready {
			return next
		}
	}
	return call{}
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A client may be killed at any time.
	var events func(call) []string
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		events = anthropicEvents
	case strings.HasSuffix(path, "/responses"):
		events = openAIEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = googleEvents
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events(m.next(r, string(body))) {
		var named struct{ Type string }
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			fmt.Fprintf(w, "event: %s\n", named.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

const lastWords = "That was all."

func anthropicEvents(c call) []string {
	block, delta, stop := `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, lastWords), "end_turn"
	if c.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, rand.Text(), c.tool)
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, c.arguments), "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + rand.Text() + `","type":"message","role":"assistant","model":"stand-in","content":[],"usage":{"input_tokens":1,"output_tokens":0}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func openAIEvents(c call) []string {
	item := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, lastWords)
	if c.tool != "" {
		namespace := ""
		if c.namespace != "" {
			namespace = fmt.Sprintf(`"namespace":%q,`, c.namespace)
		}
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,%s"name":%q,"arguments":%q}`, rand.Text(), namespace, c.tool, c.arguments)
	}
	return []string{`{"type":"response.output_item.done","item":` + item + `}`, `{"type":"response.completed","response":{"id":"` + rand.Text() + `"}}`}
}

func googleEvents(c call) []string {
	part := fmt.Sprintf(`{"text":%q}`, lastWords)
	if c.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, c.tool, c.arguments)
	}
	return []string{`{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[` + part + `]}}]}`}
}
