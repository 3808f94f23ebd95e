//go:build !unix

package trust

// stamp is empty where a program can set every time of a file.
func stamp(string) string { return "" }
