// Package plural words numbers of things.
package plural

import "fmt"

// Of writes a number with its noun: "1 file", "2 files".
func Of(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
