package server

import (
	"net/http"

	"github.com/decant-db/decant/internal/server/audit"
	"github.com/decant-db/decant/internal/server/identity"
)

// signInRoutes are open to all, as they are how someone comes to be known.
func (s *Server) signInRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /"+identity.CallbackPath, s.finishSignIn)
	mux.HandleFunc("POST /auth/sign-out", s.signOut)
	mux.HandleFunc("GET /auth/signed-out", func(w http.ResponseWriter, r *http.Request) {
		s.showNotice(w, r, http.StatusOK, notice{
			Title: "You have signed out", Text: "On a shared computer, sign out of your organisation's account as well.",
			Link: s.config.Users.Provider.URL(), LinkText: "Sign in again",
		})
	})
}

func (s *Server) beginSignIn(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if err := s.config.Users.Provider.Begin(w, r, r.URL.RequestURI()); err != nil {
		s.failSignIn(w, r, err)
	}
}

func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	user, next, err := s.config.Users.Provider.Finish(w, r)
	if err != nil {
		s.failSignIn(w, r, err)
		return
	}
	user.Role = s.config.Users.Roles.Of(user)
	entry := newEntry(r.WithContext(identity.With(r.Context(), user)), audit.SignIn, audit.OK)
	if s.record(entry) != nil {
		w.Header().Del("Set-Cookie")
		s.showNotice(w, r, errNoAudit.Status, notice{Title: "The sign-in failed", Text: errNoAudit.Message})
		return
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (s *Server) failSignIn(w http.ResponseWriter, r *http.Request, cause error) {
	s.config.Log.WarnContext(r.Context(), "sign-in failed", "error", cause, "client", r.RemoteAddr)
	entry := newEntry(r, audit.SignIn, audit.Refused)
	entry.Status, entry.Reason = http.StatusUnauthorized, cause.Error()
	_ = s.record(entry)
	w.Header().Set("WWW-Authenticate", `Bearer realm="decant"`)
	s.showNotice(w, r, http.StatusUnauthorized, notice{
		Title: "The sign-in failed", Text: "It may have been cancelled, or have taken too long. If it fails again, the server's log says why.",
		Link: s.config.Users.Provider.URL(), LinkText: "Try again",
	})
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) {
	provider := s.config.Users.Provider
	if user, err := provider.Identify(r); err == nil {
		_ = s.record(newEntry(r.WithContext(identity.With(r.Context(), user)), audit.SignOut, audit.OK))
	}
	provider.SignOut(w, r)
	http.Redirect(w, r, provider.URL()+"auth/signed-out", http.StatusSeeOther)
}
