package identity

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestAListNamesAUserOrAGroup(t *testing.T) {
	user := User{Name: "Kim@Example.com", Groups: []string{"sales"}}
	for entry, want := range map[string]bool{
		"sales": true, "group:sales": true, "kim@example.com": true, "user:KIM@example.com": true,
		"Sales": false, "user:sales": false, "group:Kim@Example.com": false, "\u212Aim@example.com": false, "kim": false, TokenName: false,
	} {
		if user.In([]string{"other", entry}) != want {
			t.Errorf("%q: want %t", entry, want)
		}
	}
	if (User{Name: "@TOKEN"}).In([]string{TokenName}) || (User{}).In([]string{"user:", ""}) {
		t.Error("someone passes for the token, or nobody is named")
	}
}

func TestTheFirstRoleThatMatchesWins(t *testing.T) {
	var roles Roles
	for _, text := range []string{"cn=finance=accountant", "sales=seller", "staff=seller"} {
		rule, err := ParseRoleRule(text)
		if err != nil {
			t.Fatal(err)
		}
		roles = append(roles, rule)
	}
	got := fmt.Sprintf("%q %q %q", roles.Of(User{Groups: []string{"sales", "cn=finance"}}), roles.Of(User{Name: "sales"}), roles.Names())
	if want := `"accountant" "" ["accountant" "seller"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAProxysHeaders(t *testing.T) {
	proxy := Proxy{UserHeader: "x-user", GroupsHeader: "x-groups", Trusted: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}
	for _, c := range []struct {
		from   string
		header http.Header
		want   string
	}{
		{"[::ffff:127.0.0.1]:1", http.Header{"X-User": {"ann"}, "X-Groups": {"b, a,,@token", "a"}}, "{ann [a b] } <nil>"},
		{"[::1]:1", http.Header{"X-User": {"ann"}}, "not a trusted proxy"},
		{"127.0.0.1:1", http.Header{"X-User": {"fay", "ann"}}, "more than once"},
		{"127.0.0.1:1", http.Header{"X-User": {"\xff"}}, "cannot be a user's name"},
		{"127.0.0.1:1", http.Header{"X-User": {""}, "X-Groups": {"a"}}, ErrNoUser.Error()},
	} {
		user, err := proxy.Identify(&http.Request{RemoteAddr: c.from, Header: c.header})
		if got := fmt.Sprint(user, " ", err); !strings.Contains(got, c.want) {
			t.Errorf("%v from %s gives %s", c.header, c.from, got)
		}
	}
}

func TestAClaimIsFoundByItsWholeNameOrItsPath(t *testing.T) {
	var claims map[string]any
	if err := json.Unmarshal([]byte(`{"https://example.com/groups": ["a"], "realm_access": {"roles": ["b"]}}`), &claims); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"https://example.com/groups": "[a]", "realm_access.roles": "[b]", "realm_access.roles.x": "<nil>", "groups": "<nil>"} {
		if got := fmt.Sprint(claimAt(claims, name)); got != want {
			t.Errorf("%s is %s", name, got)
		}
	}
}

func TestACookieIsGoodOnlyUnderItsNameKeyAndClient(t *testing.T) {
	jar := func(key, client string) *cookies {
		c, err := newCookies(strings.Repeat(key, minKeySize), client, &url.URL{Scheme: "https", Path: "/"})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	w := httptest.NewRecorder()
	if err := jar("k", "decant").write(w, &http.Request{}, "a", "ann", time.Hour); err != nil {
		t.Fatal(err)
	}
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	if err != nil || cookie.Name != "__Host-a" || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Fatalf("the cookie is %v, %v", cookie, err)
	}
	r := &http.Request{Header: http.Header{"Cookie": {"__Host-a=" + cookie.Value + "; __Host-b=" + cookie.Value}}}
	var name string
	if jar("k", "decant").read(r, "b", &name) || jar("j", "decant").read(r, "a", &name) || jar("k", "other").read(r, "a", &name) {
		t.Error("the cookie is read where it does not belong")
	}
	if !jar("k", "decant").read(r, "a", &name) || name != "ann" {
		t.Errorf("read %q", name)
	}
}
