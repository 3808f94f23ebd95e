package secret

import (
	"slices"
	"strings"
)

// maxValue bounds a value that nothing closes.
const maxValue = 4096

// recognise finds the secrets that show by their form or their surroundings.
func recognise(text string) []span {
	return slices.Concat(keyFormats(text), privateKeys(text), urlPasswords(text), assignments(text))
}

// keyLength says how long a key that starts like this token is at least, or 0
// if none does.
func keyLength(token string) int {
	for _, format := range [...]struct {
		prefixes string
		length   int
	}{
		{"sk- sk_live_ sk_test_ rk_live_ whsec_ xoxb- xoxp- xoxa- xoxs- xapp- glpat-", 24},
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ hf_ gsk_ xai- npm_ pypi-AgE dop_v1_ shpat_ nvapi- r8_ AIza GOCSPX-", 32},
		{"AGE-SECRET-KEY-1", 60},
	} {
		for prefix := range strings.FieldsSeq(format.prefixes) {
			if token[0] == prefix[0] && strings.HasPrefix(token, prefix) {
				return format.length
			}
		}
	}
	return 0
}

func hasAWSPrefix(token string) bool {
	return strings.HasPrefix(token, "AKIA") || strings.HasPrefix(token, "ASIA")
}

func isKey(token string) bool {
	if hasAWSPrefix(token) {
		return len(token) == 20 && count(token, isUpper)+count(token, isDigit) == 20
	}
	// Names such as hf_hub_download_with_retries have neither digits nor a long word.
	longest := 0
	for i := 0; i < len(token); i++ {
		end := skip(token, i, isAlnum)
		longest, i = max(longest, end-i), end
	}
	if longest < 16 && (count(token, isDigit) == 0 || count(token, isUpper) == 0) {
		return false
	}
	least := keyLength(token)
	return least > 0 && len(token) >= least && !strings.Contains(strings.ToLower(token), "xxxxxxxx")
}

// keyFormats finds the keys that services mark with a prefix, and JSON web tokens.
func keyFormats(text string) (spans []span) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
			continue
		}
		// A diff puts a dash in front of a line.
		if !isAlnum(text[i]) {
			continue
		}
		end := skip(text, i, isToken)
		switch token := text[i:end]; {
		case len(token) >= 16 && strings.HasPrefix(token, "eyJ") && strings.HasPrefix(text[end:], ".eyJ"):
			if end = skip(text, end+1, isToken); strings.HasPrefix(text[end:], ".") {
				end = skip(text, end+1, isToken)
			}
			spans = append(spans, span{i, end})
		case len(token) < 20:
		case isKey(token), strings.HasSuffix(text[:i], "Bearer ") && random(token):
			spans = append(spans, span{i, end})
		}
		i = end - 1
	}
	return spans
}

// privateKeys finds the body of each PEM block line by line, as there may be
// line numbers in between, or no end.
func privateKeys(text string) (spans []span) {
	const (
		fullLine = 40
		// gap is room for the headers of an encrypted key, or a file's name.
		gap = 300
	)
	for i := 0; ; {
		at := strings.Index(text[i:], "PRIVATE KEY")
		if at < 0 {
			return spans
		}
		i += at + len("PRIVATE KEY")
		if before := text[max(0, i-40):i]; !strings.Contains(before, "-----BEGIN") {
			continue
		}
		last, found := span{i, i}, len(spans)
		for limit := i + gap; i < min(limit, len(text)) && !strings.HasPrefix(text[i:], "-----END"); i++ {
			if text[i] == '\\' {
				i++
			} else if end := skip(text, i, isBase64); end > i {
				if end-i >= fullLine {
					spans, limit = append(spans, span{i, end}), end+gap
				} else if isLastLine(text, i, end) {
					last = span{i, end}
				}
				i = end - 1
			}
		}
		if i = min(i, len(text)); len(spans) > found && last.start > spans[len(spans)-1].end {
			spans = append(spans, last)
		}
	}
}

// isLastLine reports whether a run of base64 ends the line before -----END.
func isLastLine(text string, start, end int) bool {
	rest := strings.NewReplacer(`\n`, "\n", `\r`, "", "\r", "").Replace(text[end:min(len(text), end+200)])
	lines := strings.SplitN(rest, "\n", 3)
	return (end-start)%4 == 0 && len(lines) > 1 && strings.Trim(lines[0], `"'+, `) == "" && strings.Contains(lines[1], "-----END")
}

// urlPasswords finds the password in scheme://user:password@host.
func urlPasswords(text string) (spans []span) {
	for i := 0; ; {
		at := strings.Index(text[i:], "://")
		if at < 0 {
			return spans
		}
		start := i + at + len("://")
		i = skip(text, start, func(c byte) bool { return c > ' ' && !strings.ContainsRune("/\"'`<>\\,", rune(c)) })
		colon, sign := strings.IndexByte(text[start:i], ':'), strings.LastIndexByte(text[start:i], '@')
		if colon < 0 || sign <= colon+1 {
			continue
		}
		// An image's tag comes before its digest, and a port before a query.
		password := text[start+colon+1 : start+sign]
		port := skip(password, 0, isDigit)
		innocent := strings.HasPrefix(text[start+sign:i], "@sha256:") || port > 0 && strings.HasPrefix(password[port:], "?") && strings.Contains(password, "=")
		if !innocent && !placeholder(password) {
			spans = append(spans, span{start + colon + 1, start + sign})
		}
	}
}

// assignments finds the values of secret-like names. NAME=value, as in a .env
// file, is enough. In any other form, which may be code, the value must look random.
func assignments(text string) (spans []span) {
	// A stretch this long is not read again for each sign in it.
	const longStretch = 256
	for i := 0; i < len(text); i++ {
		if text[i] != '=' && text[i] != ':' {
			continue
		}
		name, start := nameBefore(text, i)
		if len(name) < 3 || !hintsAtSecret(name) || !secretName(name) {
			continue
		}
		value, found := span{}, false
		if text[i] == '=' && start+len(name) == i && count(name, isLower) == 0 {
			value, found = plainValue(text, name, i+1)
		}
		if !found && value.end-i <= longStretch && !strings.EqualFold(name, "key") {
			value, found = randomValue(text, i+1)
		}
		if found {
			spans = append(spans, value)
		}
		if found || value.end-i > longStretch {
			i = value.end - 1
		}
	}
	return spans
}

// plainValue reads the value of NAME=value that starts at i.
func plainValue(text, name string, i int) (_ span, secret bool) {
	if i < len(text) && (text[i] == '"' || text[i] == '\'') {
		value := span{i + 1, skip(text, i+1, func(c byte) bool { return c != text[i] && c != '\n' && c != '\r' })}
		written := text[value.start:value.end]
		// Otherwise the quote ends a string, as in "TOKEN=" + token.
		opens := value.end < len(text) && text[value.end] == text[i] && strings.IndexAny(written, " +,)") != 0
		return value, opens && credible(name, written)
	}
	end := skip(text[:min(len(text), i+maxValue)], i, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' && c != '`' && c != '\\' })
	written := strings.TrimSuffix(text[i:end], ";")
	// These belong to code or prose: a comparison, a call, an index, the next argument.
	code := written == "" || strings.ContainsAny(written[:1], "=<") || strings.ContainsAny(written[len(written)-1:], ",()[") ||
		strings.HasSuffix(written, "]") && strings.Contains(written, "[")
	return span{i, i + len(written)}, !code && credible(name, written) && (name != "KEY" || distinctive(written) && count(written, isDigit) > 0)
}

// randomValue reads the token that follows a sign, at i.
func randomValue(text string, i int) (_ span, secret bool) {
	i = skip(text, i, func(c byte) bool { return c == ' ' })
	quoted := i < len(text) && (text[i] == '"' || text[i] == '\'')
	if quoted {
		i++
	}
	end := skip(text, i, func(c byte) bool { return isBase64(c) || isToken(c) || c == '.' })
	return span{i, end}, random(text[i:end]) && (quoted || !strings.Contains(text[i:end], "."))
}

// hintsAtSecret is a quick test that every secret-like name passes.
func hintsAtSecret(name string) bool {
	upper := strings.ToUpper(name)
	for _, hint := range [...]string{"KEY", "PA", "PW", "SECRET", "TOKEN", "CRED", "SALT", "AUTH"} {
		if strings.Contains(upper, hint) {
			return true
		}
	}
	return false
}

func nameBefore(text string, sign int) (name string, start int) {
	end := sign
	for end > 0 && sign-end < 32 && strings.ContainsRune(` "'`, rune(text[end-1])) {
		end--
	}
	for start = end; start > 0 && isToken(text[start-1]); {
		start--
	}
	if start > 0 && start < end && text[start-1] == '\\' {
		start++
	}
	// A diff, or grep's context, puts a dash in front.
	if dash := strings.LastIndexByte(text[start:end], '-'); dash >= 0 && count(text[start+dash:end], isLower) == 0 {
		start += dash + 1
	}
	return text[start:end], start
}
