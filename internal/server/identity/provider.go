package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// CallbackPath is where the provider sends people back to, below the public URL.
const CallbackPath = "auth/callback"

const (
	// DefaultSessionLifetime is a working day.
	DefaultSessionLifetime = 8 * time.Hour
	// signInLifetime is how long someone has to sign in at the provider.
	signInLifetime = 10 * time.Minute
	// maxSignIns bounds the sign-ins that one browser has begun and not finished.
	maxSignIns = 4
	// maxReturnSize keeps the address to return to within a cookie.
	maxReturnSize   = 1500
	providerTimeout = 15 * time.Second

	sessionCookie = "decant_session"
	signInCookie  = "decant_sign_in_" // and the state, so that each tab has its own
)

// ProviderConfig describes an OpenID Connect provider, and this server as its
// client.
type ProviderConfig struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// PublicURL is where browsers reach the server, with any prefix.
	PublicURL string
	// Scopes are asked for beside openid, email and profile.
	Scopes []string
	// GroupsClaim names the claim that lists groups. Dots lead into objects.
	GroupsClaim string
	// Audiences are accepted in a bearer token, beside ClientID.
	Audiences []string
	// SessionKey is the secret that seals cookies. Replicas must share it.
	SessionKey      string
	SessionLifetime time.Duration
}

// A Provider signs people in by OpenID Connect's code flow. It keeps all its
// state in sealed cookies, so any replica can take any step.
type Provider struct {
	config  ProviderConfig
	public  *url.URL // its path ends in a slash
	client  *http.Client
	oauth   oauth2.Config
	cookies *cookies
	// The first checks that a token is for this client, and the second leaves
	// the audience to its caller.
	idTokens, bearerTokens *oidc.IDTokenVerifier
}

// NewProvider asks the issuer for its endpoints.
func NewProvider(ctx context.Context, config ProviderConfig) (*Provider, error) {
	config.GroupsClaim = cmp.Or(config.GroupsClaim, "groups")
	config.SessionLifetime = cmp.Or(config.SessionLifetime, DefaultSessionLifetime)
	// Sign-ins are rare, so no connection is kept.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	p := &Provider{config: config, client: &http.Client{Transport: transport, Timeout: providerTimeout}}

	var err error
	if p.public, err = parseBaseURL(config.PublicURL); err != nil {
		return nil, fmt.Errorf("the public URL %w", err)
	}
	if issuer, err := parseBaseURL(config.Issuer); err != nil {
		return nil, fmt.Errorf("the issuer %w", err)
	} else if issuer.Scheme != "https" && !isLoopback(issuer.Hostname()) {
		return nil, errors.New("the issuer must start with https://, or anyone on the way could forge its keys")
	}
	if p.cookies, err = newCookies(config.SessionKey, config.Issuer+" "+config.ClientID, p.public); err != nil {
		return nil, err
	}
	discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), config.Issuer)
	if err != nil {
		return nil, fmt.Errorf("asking %s for its OpenID configuration: %w", config.Issuer, err)
	}
	p.idTokens = discovered.Verifier(&oidc.Config{ClientID: config.ClientID})
	p.bearerTokens = discovered.Verifier(&oidc.Config{SkipClientIDCheck: true})
	p.oauth = oauth2.Config{
		ClientID: config.ClientID, ClientSecret: config.ClientSecret, Endpoint: discovered.Endpoint(),
		RedirectURL: p.URL() + CallbackPath, Scopes: scopes(discovered, config.Scopes),
	}
	return p, nil
}

// scopes includes groups only if the provider offers it, since some refuse a
// scope that they do not know.
func scopes(discovered *oidc.Provider, extra []string) []string {
	wanted := []string{oidc.ScopeOpenID, "email", "profile"}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	if discovered.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
		wanted = append(wanted, "groups")
	}
	for _, scope := range extra {
		if !slices.Contains(wanted, scope) {
			wanted = append(wanted, scope)
		}
	}
	return wanted
}

func parseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSuffix(text, "/") + "/")
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("must look like https://host or https://host/path")
	}
	return u, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// URL returns the server's public URL, which ends in a slash.
func (p *Provider) URL() string { return p.public.String() }

// Origin returns the scheme and the host of the public URL.
func (p *Provider) Origin() *url.URL { return &url.URL{Scheme: p.public.Scheme, Host: p.public.Host} }

// Identify returns the user of a request's session, or ErrNoUser.
func (p *Provider) Identify(r *http.Request) (User, error) {
	var u User
	if !p.cookies.read(r, sessionCookie, &u) {
		return User{}, ErrNoUser
	}
	return u, nil
}

// IdentifyBearer returns the user of a JWT that the provider has signed for
// this server.
func (p *Provider) IdentifyBearer(ctx context.Context, raw string) (User, error) {
	token, err := p.bearerTokens.Verify(ctx, raw)
	if err != nil {
		return User{}, err
	}
	isOurs := func(audience string) bool {
		return audience == p.config.ClientID || slices.Contains(p.config.Audiences, audience)
	}
	if !slices.ContainsFunc(token.Audience, isOurs) {
		return User{}, fmt.Errorf("the token is for the audience %.200q", token.Audience)
	}
	return p.userOf(token)
}

// A signIn is what a browser holds between leaving for the provider and
// coming back.
type signIn struct{ Nonce, Verifier, ReturnTo string }

// Begin sends a browser to the provider. ReturnTo is the path and the query to
// come back to, as this server sees them; any other address leads to the top.
func (p *Provider) Begin(w http.ResponseWriter, r *http.Request, returnTo string) error {
	begun := p.cookies.named(r, signInCookie)
	for _, name := range begun[:max(0, len(begun)-maxSignIns+1)] { // browsers send the oldest first
		p.cookies.clear(w, r, name)
	}
	state := rand.Text()
	pending := signIn{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), ReturnTo: localPath(returnTo)}
	if err := p.cookies.write(w, r, signInCookie+state, pending, signInLifetime); err != nil {
		return err
	}
	http.Redirect(w, r, p.oauth.AuthCodeURL(state, oidc.Nonce(pending.Nonce), oauth2.S256ChallengeOption(pending.Verifier)), http.StatusFound)
	return nil
}

// localPath returns an address as it would follow the public URL, or "" if it
// is not one of this server's pages.
func localPath(address string) string {
	u, err := url.ParseRequestURI(address)
	if err != nil || u.Scheme != "" || len(address) > maxReturnSize || strings.HasPrefix(u.Path, "/auth/") ||
		strings.Contains(u.Path, "//") || strings.Contains(u.Path, `\`) || strings.Contains(u.Path, "..") {
		return ""
	}
	return strings.TrimPrefix(u.RequestURI(), "/")
}

// Finish takes a browser back from the provider, and starts its session. It
// returns the URL to send it on to.
func (p *Provider) Finish(w http.ResponseWriter, r *http.Request) (u User, next string, err error) {
	answer := r.URL.Query()
	name := signInCookie + answer.Get("state")
	var pending signIn
	if !p.cookies.read(r, name, &pending) {
		return User{}, "", errors.New("this browser did not begin the sign-in, or took too long over it")
	}
	p.cookies.clear(w, r, name)
	if code := answer.Get("error"); code != "" {
		return User{}, "", fmt.Errorf("the provider answered %.64q: %.200q", code, answer.Get("error_description"))
	}

	ctx := oidc.ClientContext(r.Context(), p.client)
	tokens, err := p.oauth.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(pending.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its description is left out, as it may quote the code or the secret.
		return User{}, "", fmt.Errorf("the provider refused the code with %s %.64q", refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return User{}, "", err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := p.idTokens.Verify(ctx, raw)
	if err != nil {
		return User{}, "", err
	}
	if token.Nonce != pending.Nonce {
		return User{}, "", errors.New("the ID token is that of another sign-in")
	}
	if u, err = p.userOf(token); err != nil {
		return User{}, "", err
	}
	if err := p.cookies.write(w, r, sessionCookie, u, p.config.SessionLifetime); err != nil {
		return User{}, "", fmt.Errorf("%s is in %d groups: %w", u.Name, len(u.Groups), err)
	}
	return u, p.URL() + pending.ReturnTo, nil
}

// SignOut ends the browser's session.
func (p *Provider) SignOut(w http.ResponseWriter, r *http.Request) {
	p.cookies.clear(w, r, sessionCookie)
}

// userOf names a user by e-mail address if the provider has verified it, and
// otherwise by the provider's own identifier.
func (p *Provider) userOf(token *oidc.IDToken) (User, error) {
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return User{}, err
	}
	name := token.Subject
	email, _ := claims["email"].(string)
	if verified := claims["email_verified"]; email != "" && (verified == true || verified == "true") { // Cognito sends a string
		name = email
	} else if email != "" && strings.EqualFold(name, email) {
		name = "unverified:" + name // or the address would count after all
	}

	var groups []string
	switch claim := claimAt(claims, p.config.GroupsClaim).(type) {
	case string:
		groups = []string{claim}
	case []any:
		for _, entry := range claim {
			if group, ok := entry.(string); ok {
				groups = append(groups, group)
			}
		}
	}
	return newUser(name, groups)
}

// claimAt prefers a claim with the whole name, which may be a URL with dots.
func claimAt(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if object, ok := claims[outer].(map[string]any); ok {
		return claimAt(object, inner)
	}
	return nil
}
