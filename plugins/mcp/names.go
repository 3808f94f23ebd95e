package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	maxName = 64
	// maxServerName leaves most of a name to the tool.
	maxServerName = 28
)

// prefixes returns mcp__SERVER__ for each server. None begins another, so a tool's
// name leads to its server with no list at hand.
func prefixes(servers []string) []string {
	fitted := fit(servers, maxServerName, func(name string) string {
		return strings.Join(strings.FieldsFunc(plain(name), func(r rune) bool { return r == '_' }), "_")
	})
	for i, name := range fitted {
		fitted[i] = "mcp__" + name + "__"
	}
	return fitted
}

// toolNames returns the names under which one server's tools are offered.
func toolNames(prefix string, tools []string) []string {
	fitted := fit(tools, maxName-len(prefix), plain)
	for i, name := range fitted {
		fitted[i] = prefix + name
	}
	return fitted
}

// plain replaces the letters that model servers refuse.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// fit cleans distinct names and keeps them distinct, in any letter case. One that
// would be too long, say nothing or clash ends in a hash of what it was, so that
// no name depends on the order of the list.
func fit(names []string, most int, clean func(string) string) []string {
	fitted := make([]string, len(names))
	all, intact := map[string]int{}, map[string]int{}
	for i, name := range names {
		fitted[i] = clean(name)
		key := strings.ToLower(fitted[i])
		if all[key]++; fitted[i] == name {
			intact[key]++
		}
	}
	for i, name := range names {
		key := strings.ToLower(fitted[i])
		alone := all[key] == 1 || fitted[i] == name && intact[key] == 1
		if !alone || len(key) > most || strings.Trim(key, "_") == "" {
			hash := fmt.Sprintf("_%.4x", sha256.Sum256([]byte(name)))
			stem := strings.TrimRight(fitted[i][:min(len(key), most-len(hash))], "_")
			fitted[i] = strings.TrimPrefix(stem+hash, "_")
		}
	}
	return fitted
}
