// Package secret keeps keys and passwords out of what reaches the model, the
// history and the logs. It stops accidents, not a reader who sets out to get
// round it.
package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maskPrefix = "[secret:"

var (
	maskPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[secret:[a-z2-7]{8}\]`) })
	maskEncoding = sync.OnceValue(func() *base32.Encoding { return base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567") })
)

// Masker replaces secrets with short masks, and masks with their secrets. It is
// safe for concurrent use.
type Masker struct {
	// key makes a mask say nothing about its value to anyone who lacks the key.
	key func() []byte

	lock  sync.Mutex
	known dictionary
	// values maps each mask that has been worked out to its value.
	values map[string]string
	// unnamed holds the values whose masks have not been needed yet.
	unnamed []string

	files scanner
}

// New returns a masker whose masks last as long as the process.
func New() *Masker {
	return &Masker{key: sync.OnceValue(randomKey), values: map[string]string{}, files: newScanner()}
}

// Open returns a masker whose masks are the same after a restart. It keeps a
// key in dir, which it first touches when it meets a secret.
func Open(dir string) *Masker {
	m := New()
	m.key = sync.OnceValue(func() []byte { return storedKey(dir) })
	return m
}

// Learn has a value masked wherever it appears. A value such as "test" or
// "ollama", which is no secret and would blot out ordinary text, is passed over.
func (m *Masker) Learn(value string) {
	value = strings.TrimSpace(value)
	if _, token, ok := strings.Cut(value, "Bearer "); ok {
		value = token
	}
	if distinctive(value) {
		m.learn("", value)
	}
}

// LearnEnviron learns the values of secret-like names, from NAME=value entries.
func (m *Masker) LearnEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		m.learnPair(name, value, false)
	}
}

// learnPair masks a weak value only where it follows its name. If the pair is
// hidden, a value counts under any name unless it is an everyday setting.
func (m *Masker) learnPair(name, value string, hidden bool) {
	for _, s := range urlPasswords(value) {
		m.Learn(value[s.start:s.end])
	}
	named := value != "" && secretName(name) && credible(name, value)
	switch {
	case !named && (!hidden || everyday(name, value)):
	case distinctive(value):
		m.Learn(value)
		// Output shows a value of several lines one numbered line at a time.
		for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
			if len(line) >= telltaleLine && !strings.HasPrefix(line, "-----") {
				m.Learn(line)
			}
		}
	default:
		for _, quote := range []string{"", `"`, "'"} {
			m.learn(name+"="+quote, value)
		}
	}
}

func (m *Masker) learn(lead, value string) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if !strings.Contains(value, maskPrefix) && m.known.add(lead, value) {
		m.unnamed = append(m.unnamed, value)
	}
}

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

// Mask replaces known values, well-known key formats, private keys, passwords
// in addresses and the values of secret-like assignments.
func (m *Masker) Mask(text string) string { return m.replace(text, m.find(text)) }

func (m *Masker) find(text string) []span {
	spans := recognise(text)
	// What was recognised by its surroundings may next appear without them.
	for _, s := range spans {
		if value := text[s.start:s.end]; random(value) {
			m.learn("", strings.Clone(value))
		}
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	return append(spans, m.known.find(text)...)
}

func (m *Masker) replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	var out strings.Builder
	done := 0
	for _, s := range joined(spans, text) {
		out.WriteString(text[done:s.start])
		out.WriteString(m.maskOf(text[s.start:s.end]))
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// MaskValue is [Masker.Mask] for the value of a setting, which is masked whole
// if the last part of its dotted name says that it is a secret.
func (m *Masker) MaskValue(name, value string) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	if plain := unquote(value); secretName(name) && plain != "" && credible(name, plain) {
		m.lock.Lock()
		defer m.lock.Unlock()
		return m.maskOf(plain)
	}
	return m.Mask(value)
}

// joined sorts spans and joins those that overlap. It drops those that touch a
// mask, so that masking twice changes nothing.
func joined(spans []span, text string) []span {
	if strings.Contains(text, maskPrefix) {
		masks := maskPattern().FindAllStringIndex(text, -1)
		spans = slices.DeleteFunc(spans, func(s span) bool {
			i, _ := slices.BinarySearchFunc(masks, s.start+1, func(mask []int, at int) int { return cmp.Compare(mask[1], at) })
			return i < len(masks) && masks[i][0] < s.end
		})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out []span
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.start < out[last].end {
			out[last].end = max(out[last].end, s.end)
		} else {
			out = append(out, s)
		}
	}
	return out
}

func (m *Masker) maskOf(value string) string {
	sum := hmac.New(sha256.New, m.key())
	sum.Write([]byte(value))
	mask := maskPrefix + maskEncoding().EncodeToString(sum.Sum(nil)[:5]) + "]"
	if _, ok := m.values[mask]; !ok {
		m.values[mask] = strings.Clone(value)
	}
	return mask
}

// Unmask puts the real values back, and lists them. After a restart it knows
// those that it has learnt or masked since, so mask the content of a file
// before unmasking an edit to it. Other masks stay, and [Masks] finds them.
func (m *Masker) Unmask(text string) (_ string, revealed []string) {
	if !strings.Contains(text, maskPrefix) {
		return text, nil
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	for _, value := range m.unnamed {
		m.maskOf(value)
	}
	m.unnamed = nil
	seen := map[string]bool{}
	return maskPattern().ReplaceAllStringFunc(text, func(mask string) string {
		value, ok := m.values[mask]
		if !ok {
			return mask
		}
		if !seen[mask] {
			seen[mask], revealed = true, append(revealed, value)
		}
		return value
	}), revealed
}

// Masks lists the masks in a text.
func Masks(text string) []string {
	if !strings.Contains(text, maskPrefix) {
		return nil
	}
	return maskPattern().FindAllString(text, -1)
}
