package waits

import (
	"strconv"
)

func span(seconds float64) string {
	if seconds < 0 {
		return "a fixed time"
	}
	return strconv.FormatFloat(seconds, 'f', -1, 64) + " s"
}
