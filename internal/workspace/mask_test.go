package workspace

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

// masked writes text through a mask in pieces of a given size.
func masked(text string, piece int, secrets ...string) string {
	var output strings.Builder
	m := NewMask(&output, secrets)
	for len(text) > 0 {
		length := min(piece, len(text))
		_, _ = m.Write([]byte(text[:length]))
		text = text[length:]
	}
	m.Flush()
	return output.String()
}

func TestSecretsAreHidden(t *testing.T) {
	for _, test := range []struct {
		log     string
		secrets []string
		want    string
	}{
		{"a hunter2 b\nhunter2", []string{"hunter2"}, "a [hidden] b\n[hidden]"},
		{"abcdef-more", []string{"abcdef", "abcdef-more"}, "[hidden]"},
		{"<abcdefgh>", []string{"abcdef", "cdefgh"}, "<[hidden]>"},
		{`{"key":"first\r\nsecond"}`, []string{"first\r\nsecond\n"}, `{"key":"[hidden]\r\n[hidden]"}`},
		{`"p\u00e4ss\ud83d\ude00" "a\/b"`, []string{"päss😀", "a/b"}, `"[hidden]" "[hidden]"`},
		{"dial postgres://me:p@ss@db:5432/x failed", nil, "dial postgres://me:[hidden]@db:5432/x failed"},
		{`{"url":"https:\/\/:pw@host\/"}`, nil, `{"url":"https:\/\/:[hidden]@host\/"}`},
		{`"https://h/?a=1\u0026access_token=abc\u0026b=2"`, nil, `"https://h/?a=1\u0026access_token=[hidden]\u0026b=2"`},
		{"https://h/?Token=abc&a=1&X-Amz-Signature=def", nil, "https://h/?Token=[hidden]&a=1&X-Amz-Signature=[hidden]"},
		{"https://h:443/apis?limit=5 image@sha256:abc", []string{""}, "https://h:443/apis?limit=5 image@sha256:abc"},
	} {
		for _, piece := range []int{1, 1000} {
			if got := masked(test.log, piece, test.secrets...); got != test.want {
				t.Errorf("%q in pieces of %d: got %q", test.log, piece, got)
			}
		}
	}
}

func TestASecretIsHiddenHoweverItIsEncoded(t *testing.T) {
	asJSON := func(text string) string {
		data, _ := json.Marshal(text)
		return string(data)
	}
	loggers := []func(string) string{
		asJSON,
		func(secret string) string { return fmt.Sprintf("%q", secret) },
		func(secret string) string { return asJSON(fmt.Sprintf("bad value %q", secret)) },
		func(secret string) string { return asJSON(asJSON(secret)) },
		func(secret string) string { return asJSON(url.Values{"q": {secret}}.Encode()) },
		func(secret string) string { return asJSON((&url.URL{Path: secret}).String()) },
		func(secret string) string { return url.UserPassword("me", secret).String() },
	}
	awkward := []rune("\"\\<>&/ +%@:?=\t\x01é\u2028")
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		secret := "LEAK"
		for range 4 {
			secret += string(awkward[random.IntN(len(awkward))])
		}
		secret += "LEAK"
		for _, log := range loggers {
			if got := masked(log(secret), 7, secret); strings.Contains(got, "LEAK") {
				t.Errorf("%q shows in %s", secret, got)
			}
		}
	}
}

func TestASecretIsNotCutInTwoInALongLine(t *testing.T) {
	const repeats = 3 * heldBytes / 10
	got := masked(strings.Repeat("a hunter22 ", repeats), 4099, "hunter22")
	if got != strings.Repeat("a [hidden] ", repeats) {
		t.Errorf("%d of %d were hidden", strings.Count(got, hiddenMark), repeats)
	}
}

func BenchmarkMaskingALog(b *testing.B) {
	lines := []byte(strings.Repeat(`level=info msg="reconciled" controller=dashboard name=default-dashboard`+"\n", 500))
	mask := NewMask(io.Discard, nil)
	b.SetBytes(int64(len(lines)))
	for b.Loop() {
		_, _ = mask.Write(lines)
	}
}
