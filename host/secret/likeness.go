package secret

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isUpper(c) || isLower(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }
func isToken(c byte) bool  { return isWord(c) || c == '-' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// startsWord takes the n of an escaped line break for no part of a word.
func startsWord(text string, i int) bool {
	return i == 0 || !isWord(text[i-1]) || i > 1 && text[i-2] == '\\'
}

// skip returns where the run of such bytes that starts at i ends.
func skip(text string, i int, such func(byte) bool) int {
	for i < len(text) && such(text[i]) {
		i++
	}
	return i
}

func count(text string, such func(byte) bool) (n int) {
	for i := range len(text) {
		if such(text[i]) {
			n++
		}
	}
	return n
}

func oneOf(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+word+" ")
}

// words splits SOME_NAME, some-name and someName alike, in upper case.
func words(name string) []string {
	var spaced strings.Builder
	for i := range len(name) {
		if !isAlnum(name[i]) || i > 0 && isUpper(name[i]) && isLower(name[i-1]) {
			spaced.WriteByte(' ')
		}
		if isUpper(name[i]) || isLower(name[i]) {
			spaced.WriteByte(name[i])
		}
	}
	return strings.Fields(strings.ToUpper(spaced.String()))
}

// attributes end the names that say something about a secret, and are not it.
const attributes = "FILE PATH DIR URL URI ENDPOINT HOST PORT ID NAME USER USERNAME TYPE KIND MODE METHOD PROVIDER ALGORITHM " +
	"ENV COMMAND SOCK TTL LENGTH SIZE LIMIT COUNT EXPIRY EXPIRES IN TIMEOUT PREFIX HEADER FIELD ENABLED DOMAIN ISSUER AUDIENCE REGION " +
	"RATE MIN MAX FORMAT HASHER"

// secretName reports whether a name says that its value is a secret.
func secretName(name string) bool {
	parts := words(name)
	if len(parts) == 0 || oneOf(parts[len(parts)-1], attributes) || slices.Contains(parts, "PUBLIC") {
		return false
	}
	for i, part := range parts {
		switch {
		case part == "KEY" && i > 0 && oneOf(parts[i-1], "PRIMARY FOREIGN SORT PARTITION CACHE CONFIG STORAGE ROUTING GPG PUB HOT"):
		case oneOf(part, "KEY KEYS APIKEY PASS PASSWD PASSPHRASE CREDENTIAL CREDENTIALS SALT PAT"),
			i > 0 && oneOf(part, "PWD PW"), part == "AUTH" && i == len(parts)-1,
			strings.HasSuffix(part, "PASSWORD"), strings.HasSuffix(part, "SECRET"), strings.HasSuffix(part, "TOKEN"):
			return true
		}
	}
	return false
}

// placeholder reports whether a value only stands for a secret.
func placeholder(value string) bool {
	lower := strings.ToLower(value)
	// $ecret1 is more likely a password than a variable.
	named := skip(value, 1, isWord) == len(value) && (count(value, isDigit) == 0 || count(value, isLower) == 0)
	variable := strings.HasPrefix(value, "$") && named || strings.HasPrefix(value, "${") || strings.HasPrefix(value, "$(")
	enclosed := len(value) > 1 && oneOf(value[:1]+value[len(value)-1:], "<> {} [] %% ``")
	return variable || enclosed || strings.Trim(lower, "x*.-_") == "" || strings.HasSuffix(value, "...") ||
		strings.HasPrefix(value, "{{") || strings.HasPrefix(lower, "your") ||
		oneOf(lower, "%s %v %q true false yes no on off enabled disabled none null nil value pass passwd password secret token key")
}

// credible reports whether the value of a secret-like name can be the secret.
func credible(name, value string) bool {
	if placeholder(value) {
		return false
	}
	name = strings.ToUpper(name)
	isFile := strings.ContainsAny(value[:1], "/.~") || oneOf(path.Ext(value), ".key .pem .crt .json .p12")
	isPath := isFile && strings.Contains(value, "/") && !random(value)
	// A password may be a PIN, but PASS alone counts tests.
	mayBePIN := strings.Contains(name, "PASS") && name != "PASS" && len(value) >= 4
	isCount := count(value, isDigit) == len(value) && len(value) < standsAlone && !mayBePIN
	// Code names a constant after itself, or takes it from a field of that name.
	isOwnName := strings.ToUpper(value[strings.LastIndexAny(value, "./")+1:]) == name
	return !isPath && !isCount && !isOwnName
}

// everyday reports whether a setting, such as COLOR=blue or REGION=us-east-1, is
// likely to stand in a project's other files too.
func everyday(name, value string) bool {
	if !distinctive(value) || placeholder(value) {
		return true
	}
	parts := words(name)
	plain := len(parts) > 0 && oneOf(parts[len(parts)-1], attributes+" ENVIRONMENT MODEL VERSION LEVEL LANG LOCALE TZ TIMEZONE TITLE COLOR THEME ORIGIN ORIGINS")
	// A webhook's address holds its key.
	pieces := strings.FieldsFunc(value, func(r rune) bool { return r > unicode.MaxASCII || !isAlnum(byte(r)) })
	return plain && !slices.ContainsFunc(pieces, random)
}

// distinctive reports whether a value is unlikely to occur by chance, as
// "postgres" or "3000" would.
func distinctive(value string) bool {
	letters, digits := count(value, isUpper)+count(value, isLower), count(value, isDigit)
	symbols := count(value, func(c byte) bool { return !isToken(c) && c != '.' && c != '/' && c != ' ' })
	switch {
	case len(value) < 6:
		return false
	case len(value) >= 12, letters > 0 && digits > 0, symbols > 0:
		return true
	}
	return len(value) >= 8 && (digits == len(value) || count(value[1:], isUpper) > 0 && count(value, isLower) > 0)
}

// random reports whether a value looks made by a machine: it has a long stretch
// that keeps changing between digits, capitals and small letters.
func random(value string) bool {
	if count(value, func(c byte) bool { return isBase64(c) || isToken(c) || c == '.' }) < len(value) {
		return false
	}
	const stretch = 12
	for i := 0; i < len(value); i++ {
		end := skip(value, i, isAlnum)
		changes := 0
		for k := i + 1; k < end; k++ {
			if isDigit(value[k]) != isDigit(value[k-1]) || isUpper(value[k]) && isLower(value[k-1]) {
				changes++
			}
		}
		if end-i >= stretch && changes*4 >= end-i && count(value, isDigit) > 0 {
			return true
		}
		i = end
	}
	return false
}
