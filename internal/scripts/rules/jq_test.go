package rules

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// Sound filters are damaged at random, and what the audit then calls broken must be so to the real jq.
func TestJqRefusesWhatTheAuditSaysItDoes(t *testing.T) {
	need(t, "jq")
	box := testenv.New(t)
	sound := []string{
		`.a as [ $x , { b : $y } ] | $x + $y`,
		`reduce ( .a // [ ] ) [ ] as $i ( 0 ; . + $i )`,
		`def f ( $a ; g ) : $a | g ; f ( 1 ; . )`,
		`if .a then { end : .if } else ( .b | not ) end`,
		`" a \( .a // " ) " ) \" b " | length`,
		`label $out | [ 1 , break $out ] # ( if`,
	}
	const compileError, rounds = 3, 60
	random, flagged := rand.New(rand.NewPCG(17, 17)), 0
	for round := range rounds {
		words := strings.Fields(sound[round%len(sound)])
		damaged := round >= len(sound)
		if at := random.IntN(len(words)); damaged {
			words = slices.Delete(words, at, at+1)
		}
		filter := strings.Join(words, " ")
		flaw := jqFlaw(jqTokens(filter), nil)
		if flaw != "" {
			flagged++
		} else if damaged {
			continue
		}
		if refused := box.Run("jq", "-n", filter).Status == compileError; refused != (flaw != "") {
			t.Errorf("jq refuses: %t, the audit says %q, of: %s", refused, flaw, filter)
		}
	}
	if flagged < rounds/4 {
		t.Errorf("only %d of %d filters were called broken", flagged, rounds)
	}
}
