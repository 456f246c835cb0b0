package cli

import "testing"

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"subnet a (10.0.0.0/16) would be deleted: all": "subnet a (10.0.0.0/16) would be deleted: all",
		"cc @octocat #1 WWW.e.example http://e :tada:": "cc `@octocat` `#1` `WWW.e.example` `http://e` `:tada:`",
		"<b>*a*</b>\n[x](y)":                           "`<b>*a*</b>` `[x](y)`",
		`a\|@b`:                                        "`a\\`\\|`@b`",
		"`@a``":                                        "``` `@a`` ```",
	} {
		if got := literal(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
