package edge

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"remit/internal/account/org"
)

// A browser sends a host's cookies to every port, so a server that an agent started receives Remit's too.
// A browser's credential therefore has two halves:
//
//   - The cookie holds the session's secret, sealed for one key. No script can read it.
//   - The key lies in the browser's storage for Remit's origin, which includes the port. The pages' script sends it in a header.
//
// A picture, a download or the event stream can send no header. Its address carries the ticket, which is the key's hash.
// The ticket stands in for the key on those routes alone, and they change nothing.
const (
	keyHeader    = "Remit-Key"
	ticketHeader = "Remit-Ticket"
	ticketField  = "ticket"
)

// ErrNoKey refuses a request that has the cookie and not the key, as each of a browser's navigations does.
var ErrNoKey = org.ErrSignedOut.WithHint("A cookie alone signs nobody in. %s", org.ErrSignedOut.Hint)

func ticketOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

func cookiePurpose(ticket string) string { return "session " + ticket }

// credential returns the secret that a request proves to have, and its ticket if it is a browser's.
func (ro *Router) credential(r *http.Request, route Route) (secret, ticket string, err error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), "", nil
	}
	cookie, err := r.Cookie(ro.site.cookie)
	if err != nil {
		return "", "", org.ErrSignedOut
	}
	key, linked := r.Header.Get(keyHeader), r.URL.Query().Get(ticketField)
	switch {
	case key != "":
		ticket = ticketOf(key)
	case linked == "":
		return "", "", ErrNoKey
	case route.Linked:
		ticket = linked
	default:
		return "", "", org.ErrSignedOut
	}
	secret, err = ro.vault.Open(cookie.Value, cookiePurpose(ticket))
	if err != nil {
		return "", "", org.ErrSignedOut
	}
	return secret, ticket, nil
}

// StartSession keeps a browser signed in with that secret. The answer must go to the pages' script, which stores the key.
func (ro *Router) StartSession(w http.ResponseWriter, r *http.Request, secret string) {
	key := rand.Text()
	ticket := ticketOf(key)
	w.Header().Set(keyHeader, key)
	w.Header().Set(ticketHeader, ticket)
	sealed := ro.vault.Seal(secret, cookiePurpose(ticket))
	ro.setCookie(w, r, &http.Cookie{Name: ro.site.cookie, Value: sealed, Path: "/", MaxAge: int(org.SessionLife.Seconds())})
}

// EndSession has a browser drop both halves.
func (ro *Router) EndSession(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(keyHeader, "none")
	ro.setCookie(w, r, &http.Cookie{Name: ro.site.cookie, Path: "/"})
}

// SetSignInState has a browser keep the sealed state of a sign-in (an org trip) until it comes back from the sign-in
// provider. An empty value has it drop that state.
func (ro *Router) SetSignInState(w http.ResponseWriter, r *http.Request, sealed string) {
	life := int(org.TripLife.Seconds())
	ro.setCookie(w, r, &http.Cookie{Name: ro.site.cookie + "_trip", Value: sealed, Path: org.CallbackPath, MaxAge: life})
}

// SignInState returns what SetSignInState left with the browser.
func (ro *Router) SignInState(r *http.Request) string {
	cookie, err := r.Cookie(ro.site.cookie + "_trip")
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie chooses Lax, since a strict cookie would not come along on the way back from a provider.
func (ro *Router) setCookie(w http.ResponseWriter, r *http.Request, cookie *http.Cookie) {
	cookie.HttpOnly, cookie.SameSite = true, http.SameSiteLaxMode
	throughProxy := ro.site.isPublic(r.Host) || r.Header.Get("X-Forwarded-Proto") == "https"
	cookie.Secure = strings.HasPrefix(ro.site.URL, "https:") && throughProxy
	if cookie.Value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}
