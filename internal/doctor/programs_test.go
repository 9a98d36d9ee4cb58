package doctor

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheTestedAgentsAreThoseOfTheMakefile(t *testing.T) {
	makefile, err := os.ReadFile("../../Makefile")
	line := regexp.MustCompile(`(?m)^CLIENTS = .*`).Find(makefile)
	clients := regexp.MustCompile(`[ /]([a-z]+)[a-z-]*@([0-9.]+)`).FindAllStringSubmatch(string(line), -1)
	if err != nil || len(clients) == 0 {
		t.Fatalf("the Makefile names no client: %v", err)
	}
	for _, c := range clients {
		if !slices.Contains(programs, program{c[1], "--version", c[2]}) {
			t.Errorf("doctor does not say that %s %s was tested", c[1], c[2])
		}
	}
}
