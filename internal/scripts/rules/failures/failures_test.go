package failures

import (
	"testing"

	"github.com/janitor/janitor/internal/scripts/rule/ruletest"
)

func TestExamples(t *testing.T) { ruletest.Check(t, Rules()) }
