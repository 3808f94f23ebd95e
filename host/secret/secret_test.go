package secret

import (
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// fake is the body of every made-up key here.
const fake = "Zq3xV8mK2pL7wR5tY9bN4cH6jD1fG0sAe8Uu"

func fakePEM() string {
	body := make([]byte, 121)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: body}))
}

// hides checks that exactly the parts in «» are masked, and that they come back.
func hides(t *testing.T, m *Masker, marked string) {
	t.Helper()
	text := strings.NewReplacer("«", "", "»", "").Replace(marked)
	masked := m.Mask(text)
	got := maskPattern().ReplaceAllStringFunc(masked, func(mask string) string { return "«" + m.values[mask] + "»" })
	if got != marked {
		t.Errorf("got  %s\nwant %s", got, marked)
	}
	if back, _ := m.Unmask(masked); back != text || m.Mask(masked) != masked {
		t.Errorf("%q came back as %q, and masked twice is %q", text, back, m.Mask(masked))
	}
}

func TestPatterns(t *testing.T) {
	for _, marked := range []string{
		"key «sk-proj-" + fake + "», «ghp_" + fake + "».", `"a\n«hf_` + fake + `»"`, "-«AKIA" + strings.ToUpper(fake[:16]) + "»",
		"«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + fake + "»", "Authorization: Bearer «" + fake + "»",
		"postgres://me:«p@ss#1»@db:5432/x and postgres", "redis://:«postgres»@db",
		"A_PASS=«$ecret1»", "DB_PASSWORD=«hunter»\r\nPORT=3000", "  12\texport API_TOKEN=\"«two words»\" # note", ".env:3:PGPASSWORD=«1234»", ".env-3-MY_SECRET=«a(b»",
		`{"env":"A=1\nAPI_KEY=«abc»\nB=2"}`, "aws_secret_access_key = «" + fake + "/x»", `{"apiKey": "«` + fake + `»"}`, "?token=«" + fake + "»&a=1",
	} {
		hides(t, New(), marked)
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	hides(t, New(), `PORT=3000
MAX_TOKENS=4096 TOKEN_LIMIT=100000000 PWD=/home/me SSH_AUTH_SOCK=/tmp/a USE_AUTH=true KEY=value KEY=VAL
API_KEY=$API_KEY API_KEY="${KEY:-}" API_KEY=<yours> API_KEY=your-key-here API_KEY= TOKEN=$(cat f) API_KEY=sk-...
GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json PRIMARY_KEY=id
env := "API_KEY=" + key + " " + other; use KEY=VALUE: or AUTH=<mechanism>.
Results: PASS=1200 FAIL=0 TESTS_PASS=12 PASS_RATE=0.95 PASSWORD_MIN=8 PASSWORD_HASHER=argon2 KEY_FORMAT=pem USE_AUTH=enabled TLS_KEY=certs/server.key
API_KEY=config.api_key PAD_TOKEN=tokenizer.pad_token SET_TOKEN="SET_TOKEN" RESET_PASSWORD='auth/RESET_PASSWORD'
docker://node:20@sha256:0a1b https://example.com:8080?user=a@b.c
API_KEY=os.environ["API_KEY"]
f(TOKEN=settings.TOKEN, password=password, SECRET=x)
if TOKEN==other { password := r.FormValue("password"); token = lexer.next2Tokens() }
const tokenKey = "x509CertificateHeader"; key: 3f786850e387550fdab836ed7e6dc881de23001b
hf_hub_download_with_retries_and_backoff sk-spinner-wave-container-large-2 task-`+fake+`
https://user:${PASS}@host https://%s:%s@host http://localhost:3000/@me ssh://git@host:22
header := "-----BEGIN RSA PRIVATE KEY-----" // and the rest of the file`)
}

func TestPrivateKeys(t *testing.T) {
	var plain, numbered, escaped string
	for i, line := range strings.Split(strings.TrimSpace(fakePEM()), "\n") {
		if !strings.HasPrefix(line, "-") {
			line = "«" + line + "»"
		}
		plain, numbered, escaped = plain+line+"\r\n", numbered+fmt.Sprintf("keys/name.pem:%d:%s\n", 1000+i, line), escaped+line+`\n`
	}
	cut := plain[:strings.LastIndex(plain, "«")]
	for _, marked := range []string{plain + plain, numbered, escaped, cut} {
		hides(t, New(), marked)
	}
}

func TestEnviron(t *testing.T) {
	m := New()
	m.LearnEnviron([]string{"DEMO_API_KEY=fake-123", "db_pass=postgres", "DB=pg://a:hunter2@b", "EDITOR=editor-2", "A_TOKEN="})
	m.Learn("ollama")
	hides(t, m, "-p«fake-123» «hunter2» hunter22 postgres db_pass=«postgres» editor-2 ollama")
}

func write(t testing.TB, dir, name, text string) {
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFiles(t *testing.T) {
	dir, m := t.TempDir(), New()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("TOKEN=wide-111\r\n")
	write(t, dir, ".env", "\ufeffexport A_KEY='top 222' # c\r\nPORT=3000\r\nNAME=app-123\r\n# OLD_TOKEN=old-333\r\nB_KEY=\"first\nthe second line of the value\"")
	write(t, dir, "a/b/.env.local", wide)
	write(t, dir, ".env.example", "A_KEY=sample-444")
	write(t, dir, "private/vars", "K=fake-555\nN=20\n")
	write(t, dir, "private/code.go", "if err != nil {\n}\n\n  the merger closes in March\n\"password\": \"json-666\",\n")
	hidden := []string{"**/private"}
	m.LearnFiles(dir, hidden)
	hides(t, m, "«wide-111» «top 222» «old-333» PORT=3000 app-123 sample-444 «fake-555» N=20 if err != nil { "+
		"4:«the merger closes in March» «json-666» «the second line of the value»")

	write(t, dir, "a/b/.env.local", "TOKEN=next-777")
	write(t, dir, "a/new/prod.env", "TOKEN=next-888")
	m.LearnFiles(dir, hidden)
	hides(t, m, "«next-777» «next-888» «wide-111»")
}

func TestAHiddenFilesEverydaySettingsAreNotMasked(t *testing.T) {
	const sample = "# Copy this file and fill it in\nCOLOR=blue\nDEBUG=true\nAWS_REGION=us-east-1\nAPI_URL=http://localhost:3000\nMODEL=qwen2.5-coder\nOLD_KEY=your-key-goes-here\n"
	dir, m := t.TempDir(), New()
	write(t, dir, ".env", sample+"DB_PASS=postgres\nK=fake-555\nHOOK_URL=https://example.com/"+fake+"\nDB_URL=pg://me:hunter2@db\n")
	m.LearnFiles(dir, []string{".env"})
	hides(t, m, sample+"blue postgres DB_PASS=«postgres» «fake-555» «https://example.com/"+fake+"» «hunter2»")
}

// Wherever a reader catches up with a stream, it sees no more of a secret than its
// first few bytes, and all of the rest.
func TestAStreamIsMaskedWhereverItIsCut(t *testing.T) {
	key := strings.Split(fakePEM(), "\n")
	for _, marked := range []string{
		"got «sk-" + fake + "» ok", "«AKIA" + strings.ToUpper(fake[:16]) + "»\n", "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + fake + "»\n",
		"Bearer «" + fake + "»\n", `A_TOKEN="«two words here»" ok`, "pg://me:«hunter-two»@", "as «known value 123» ok", `{"apiKey": "«` + fake + `»"}`,
		key[0] + "\n«" + key[1] + "\n" + key[2] + "»\n",
	} {
		start, end := strings.Index(marked, "«"), strings.Index(marked, "»")-len("«")
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		for cut := range len(text) {
			m := New()
			m.Learn("known value 123")
			seen := m.MaskPart("", text[:cut], "", true) + m.MaskPart(text[:cut], text[cut:], "", false)
			shown, opened := strings.CutPrefix(maskPattern().ReplaceAllString(seen, ""), text[:start])
			shown, closed := strings.CutSuffix(shown, text[end:])
			if !opened || !closed || len(shown) > anchor {
				t.Errorf("cut after %q: %q", text[:cut], seen)
			}
		}
	}
	for _, text := range []string{"ready", "Listening on http://localhost:3000", "Password: ", "building... 45%", "a1b2c3d4e5f6a7b8"} {
		if got := New().MaskPart("", text, "", true); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestARestingScannerStillRereadsTheFilesThatItKnows(t *testing.T) {
	dir, m := t.TempDir(), New()
	write(t, dir, "a/.env", "TOKEN=first-111")
	m.LearnFiles(dir, nil)
	resting := m.files.walks[dir]
	resting.stale = time.Now().Add(time.Hour)
	m.files.walks[dir] = resting

	write(t, dir, "a/.env", "TOKEN=second-222")
	write(t, dir, "b/vars", "K=hidden-333")
	m.RefreshFiles(dir, nil)
	hides(t, m, "«second-222» hidden-333")
	m.RefreshFiles(dir, []string{"b/vars"})
	hides(t, m, "«hidden-333»")
}

func TestMasksSurviveARestart(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	text := "a fake-123 b sk-" + fake
	masks := make([]string, 4)
	var starts sync.WaitGroup
	for i := range masks {
		starts.Go(func() {
			m := Open(dir)
			m.Learn("fake-123")
			masks[i] = m.Mask(text)
		})
	}
	starts.Wait()

	m := Open(dir)
	m.Learn("fake-123")
	if partly, revealed := m.Unmask(masks[0]); len(Masks(partly)) != 1 || len(revealed) != 1 {
		t.Errorf("got %q, revealing %q", partly, revealed)
	}
	m.Mask(text)
	for _, masked := range masks {
		if back, _ := m.Unmask(masked); back != text {
			t.Errorf("got %q", back)
		}
	}
	if Open(t.TempDir()).Mask("sk-"+fake) == m.Mask("sk-"+fake) {
		t.Error("a mask can be worked out without the key")
	}
}

func TestWriterMasksAcrossWrites(t *testing.T) {
	text := "a sk-" + fake + "\n" + fakePEM() + "TOKEN=abc"
	m := New()
	var out strings.Builder
	w := m.Writer(&out)
	for i := range len(text) {
		fmt.Fprint(w, text[i:i+1])
	}
	if err := w.Close(); err != nil || out.String() != m.Mask(text) {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func FuzzMask(f *testing.F) {
	f.Add("A_KEY='b' x://u:p@h " + fakePEM())
	f.Fuzz(func(t *testing.T, text string) {
		m := New()
		m.Learn("fake-123")
		text = strings.ReplaceAll(text, maskPrefix, "") + " fake-123"
		masked := m.Mask(text)
		back, _ := m.Unmask(masked)
		if back != text || strings.Contains(masked, "fake-123") || strings.Count(masked, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q and then %q", text, masked, back)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	source, err := os.ReadFile("patterns.go")
	if err != nil {
		b.Fatal(err)
	}
	text := strings.Repeat(string(source), 100<<10/len(source))
	m := New()
	m.Learn("fake-123")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		m.Mask(text)
	}
}
