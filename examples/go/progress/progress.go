// Package progress draws a bar on standard error.
package progress

import (
	"fmt"
	"os"
	"strings"
)

const width = 30

// Show redraws the bar, and ends its line after the last step.
func Show(done, total int, loss float64) {
	filled := width * done / total
	bar := strings.Repeat("█", filled) + strings.Repeat(" ", width-filled)
	fmt.Fprintf(os.Stderr, "\rTraining |%s| %d/%d, loss %.4f", bar, done, total, loss)
	if done == total {
		fmt.Fprintln(os.Stderr)
	}
}
