package server_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

const password = servertest.Password

func withToken(w *world, token string) *world {
	other := *w
	other.Token = token
	return &other
}

func invite(w *world, name, role string) wire.PersonLink {
	w.Helper()
	return servertest.Call[wire.PersonLink](w, "POST", "/people", wire.NewPerson{Name: name, Email: servertest.Email(name), Role: role})
}

func signedInBy(w *world, in wire.SignIn) *world {
	w.Helper()
	return withToken(w, servertest.Call[wire.Credential](w, "POST", "/sessions", in).Secret)
}

func linkFor(w *world, person, kind string) wire.SignIn {
	w.Helper()
	return wire.SignIn{
		Code: servertest.Call[wire.PersonLink, none](w, "POST", "/people/"+person+"/"+kind, nil).Code, Password: "a brand new phrase",
	}
}

func signedOut(w *world) {
	w.Helper()
	servertest.Refused[none](w, "unauthenticated", "GET", "/me", nil)
}

func changePerson(w *world, person string, c wire.PersonChange) {
	w.Helper()
	servertest.Call[wire.Person](w, "PATCH", "/people/"+person, c)
}

// roster returns "name:role" of each person that the world's token is shown.
func roster(w *world) (people []string) {
	me := w.Me()
	for _, p := range servertest.Get[wire.List[wire.Person]](w, "/people").Items {
		if p.ID == me {
			p.Name = "me"
		}
		people = append(people, p.Name+":"+p.Role)
	}
	slices.Sort(people)
	return people
}

func TestAnInvitationWorksOnceUntilItEnds(t *testing.T) {
	servertest.Each(t, func(w *world) {
		first := servertest.Call[wire.PersonLink](w, "POST", "/people", wire.NewPerson{
			Name: " Ada  L ", Email: " Ada L <Ada@Example.Test> ", Role: "editor",
		})
		if p := first.Person; p.Name != "Ada L" || p.Email != "ada@example.test" || !p.JoinedAt.IsZero() ||
			first.URL != w.Server.URL+"/signin/link?code="+first.Code {
			w.Errorf("the invitation is %+v", first)
		}
		signedOut(withToken(w, first.Code))
		if got := fetch(w, "GET", "/signin?code="+first.Code, opening); got.status != http.StatusUnauthorized {
			w.Errorf("an invitation passed for a sign-in link: %d", got.status)
		}
		servertest.Refused(w, "email_taken", "POST", "/people", wire.NewPerson{Name: "Twin", Email: "ADA@example.test", Role: "member"})
		for _, bad := range []wire.NewPerson{
			{Name: " ", Email: "b@example.test", Role: "member"}, {Name: "B\u202e", Email: "b@example.test", Role: "member"},
			{Name: "B", Email: "b", Role: "member"}, {Name: "B", Email: "b@example.test, c@example.test", Role: "member"},
			{Name: "B", Email: "b@example.test", Role: "owner"}, {Name: "B", Email: "b@example.test", Role: "boss"},
		} {
			servertest.Refused(w, "invalid", "POST", "/people", bad)
		}

		expired := linkFor(w, "ada@example.test", "invitation")
		servertest.Refused(w, "link_spent", "POST", "/sessions", wire.SignIn{Code: first.Code, Password: password})
		storetest.Exec(w.T, w.Server.DB, "UPDATE credentials SET expires_at = 1 WHERE kind = 'invitation'")
		servertest.Refused(w, "link_spent", "POST", "/sessions", expired)
		revoked := linkFor(w, "Ada%20L", "invitation")
		servertest.Call[none, none](w, "DELETE", "/people/"+first.Person.ID+"/invitation", nil)
		servertest.Refused(w, "link_spent", "POST", "/sessions", revoked)

		code := invite(w, "Ada", "member").Code
		for _, weak := range []string{"short", strings.Repeat("a", 20), "ada@example.test", strings.Repeat("ab", 200)} {
			servertest.Refused(w, "invalid", "POST", "/sessions", wire.SignIn{Code: code, Password: weak})
		}
		var joined atomic.Int32
		var tabs sync.WaitGroup
		for range 4 {
			tabs.Go(func() {
				if _, problem := servertest.Try[wire.Credential](w, "POST", "/sessions", wire.SignIn{
					Code: code, Password: password,
				}); problem.Code == "" {
					joined.Add(1)
				}
			})
		}
		tabs.Wait()
		if joined.Load() != 1 || !slices.Equal(roster(w), []string{"Ada:member", "me:owner"}) {
			w.Errorf("%d joined, and the people are %q", joined.Load(), roster(w))
		}
		servertest.Refused[none](w, "joined", "POST", "/people/Ada/invitation", nil)
		servertest.Refused[none](w, "joined", "DELETE", "/people/Ada/invitation", nil)
		log := string(servertest.Get[wire.JSON](w, "/audit"))
		w.Says(log, "person.invited", "person.uninvited", "person.joined")
		if strings.Contains(log, code) || strings.Contains(log, password) {
			w.Errorf("the log holds a secret: %s", log)
		}
	})
}

func TestDeactivationEndsEveryWayIn(t *testing.T) {
	servertest.Each(t, func(w *world) {
		ada, bo := w.Join("Ada", "admin"), w.Join("Bo", "member")
		adas := wire.SignIn{Email: "ada@example.test", Password: password}
		browser := signedInBy(w, adas)
		agent := withToken(w, servertest.Call[wire.Credential](ada, "POST", "/credentials",
			wire.NewToken{Name: "Bot", Kind: "agent"}).Secret)
		link := servertest.Call[wire.Link, none](ada, "POST", "/links", nil).URL
		forHer, byHer := linkFor(w, "Ada", "reset"), linkFor(ada, "Bo", "reset")

		changePerson(w, "Ada", wire.PersonChange{Active: new(false)})
		servertest.Refused(w, "deactivated", "POST", "/sessions", adas)
		servertest.Refused[none](w, "deactivated", "POST", "/people/Ada/reset", nil)
		if slices.Contains(roster(bo), "Ada:admin") || !slices.Contains(roster(w), "Ada:admin") {
			w.Errorf("a member sees %q, and the owner %q", roster(bo), roster(w))
		}

		changePerson(w, "Ada", wire.PersonChange{Active: new(true)})
		for _, old := range []*world{ada, browser, agent} {
			signedOut(old)
		}
		servertest.Refused(w, "link_spent", "POST", "/sessions", forHer)
		servertest.Refused(w, "link_spent", "POST", "/sessions", byHer)
		if got := fetch(w, "GET", strings.TrimPrefix(link, w.Server.URL), opening); got.status != http.StatusUnauthorized {
			w.Errorf("her sign-in link gave %d", got.status)
		}

		ada = signedInBy(w, adas)
		byHer = linkFor(ada, "Bo", "reset")
		changePerson(w, "Ada", wire.PersonChange{Role: new("viewer")})
		servertest.Refused(w, "link_spent", "POST", "/sessions", byHer)
		servertest.Refused[none](ada, "admin_required", "POST", "/people/Bo/reset", nil)
	})
}

func TestThereIsOneOwnerWhomNoAdminCanBecome(t *testing.T) {
	servertest.Each(t, func(w *world) {
		first := w.Me()
		servertest.Call[wire.Person](w, "PATCH", "/me", wire.ProfileChange{Name: new("First"), Email: new("first@example.test")})
		former := withToken(w, servertest.Call[wire.Credential](w, "POST", "/credentials",
			wire.NewToken{Name: "Mine", Kind: "token"}).Secret)
		agent := withToken(w, w.Server.AgentToken)
		ada, bo := w.Join("Ada", "admin"), w.Join("Bo", "member")
		for _, c := range []wire.PersonChange{
			{Role: new("member")}, {Active: new(false)}, {ProfileChange: wire.ProfileChange{Email: new("alias@example.test")}},
		} {
			servertest.Refused(ada, "owner_required", "PATCH", "/people/First", c)
			servertest.Refused(bo, "admin_required", "PATCH", "/people/Ada", c)
			servertest.Refused(agent, "person_required", "PATCH", "/people/Ada", c)
		}
		servertest.Refused[none](ada, "owner_required", "POST", "/people/First/reset", nil)
		servertest.Refused[none](ada, "owner_required", "POST", "/people/First/invitation", nil)
		servertest.Refused(ada, "owner_required", "PUT", "/owner", wire.HandOver{Person: "Ada", Confirm: true})
		servertest.Refused(ada, "owner_required", "PUT", "/settings/oidc", wire.OIDCSetup{})
		servertest.Refused(ada, "invalid", "PATCH", "/people/Bo", wire.PersonChange{Role: new("owner")})
		servertest.Refused(w, "own_account", "PATCH", "/people/First", wire.PersonChange{Role: new("admin")})
		servertest.Refused(w, "own_account", "PATCH", "/people/First", wire.PersonChange{Active: new(false)})
		servertest.Refused[none](former, "own_account", "POST", "/people/First/reset", nil)
		former = signedInBy(w, linkFor(w, "First", "reset"))
		servertest.Refused[none](agent, "person_required", "GET", "/people", nil)
		servertest.Refused(agent, "person_required", "POST", "/people", wire.NewPerson{Name: "Cy", Email: "cy@example.test", Role: "admin"})
		servertest.Refused(agent, "person_required", "PUT", "/owner", wire.HandOver{Person: "Ada", Confirm: true})
		servertest.Refused(agent, "person_required", "PATCH", "/me", wire.ProfileChange{Name: new("Bot")})
		servertest.Refused(agent, "person_required", "PUT", "/me/password", wire.PasswordChange{Password: password})

		invite(w, "Cy", "member")
		held := linkFor(ada, "Bo", "reset")
		servertest.Refused(w, "not_joined", "PUT", "/owner", wire.HandOver{Person: "Cy", Confirm: true})
		servertest.Refused(w, "confirmation_required", "PUT", "/owner", wire.HandOver{Person: "Bo"})
		servertest.Call[none](w, "PUT", "/owner", wire.HandOver{Person: "Bo", Confirm: true})
		servertest.Refused(w, "link_spent", "POST", "/sessions", held)
		servertest.Refused(former, "owner_required", "PUT", "/owner", wire.HandOver{Person: first, Confirm: true})
		if want := []string{"Ada:admin", "Cy:member", "First:admin", "me:owner"}; !slices.Equal(roster(bo), want) || w.Me() != bo.Me() {
			w.Errorf("the people are %q, and the machine's command line is %s", roster(bo), w.Me())
		}
	})
}

func TestTwoAdminsCannotDeactivateEachOtherAtOnce(t *testing.T) {
	servertest.Each(t, func(w *world) {
		var done atomic.Int32
		var both sync.WaitGroup
		for other, admin := range map[string]*world{"Bo": w.Join("Ada", "admin"), "Ada": w.Join("Bo", "admin")} {
			both.Go(func() {
				if _, problem := servertest.Try[wire.Person](admin, "PATCH", "/people/"+other,
					wire.PersonChange{Active: new(false)}); problem.Code == "" {
					done.Add(1)
				}
			})
		}
		both.Wait()
		if done.Load() != 1 {
			w.Errorf("%d of them did", done.Load())
		}
	})
}

func TestANewPasswordEndsOtherSessions(t *testing.T) {
	servertest.Each(t, func(w *world) {
		servertest.Refused(w, "email_required", "PUT", "/me/password", wire.PasswordChange{Password: password})
		token := w.Join("Ada", "member")
		old := wire.SignIn{Email: " ADA@example.test ", Password: password}
		here, there := signedInBy(w, old), signedInBy(w, old)
		servertest.Refused(here, "wrong_password", "PUT", "/me/password", wire.PasswordChange{Password: "un caf\u00e9 au lait"})
		servertest.Call[none](here, "PUT", "/me/password", wire.PasswordChange{Current: password, Password: "un caf\u00e9 au lait"})
		signedOut(there)
		wrong := servertest.Refused(w, "wrong_password", "POST", "/sessions", old)
		for _, unknown := range []string{"nobody@example.test", "", "\x00"} {
			if got := servertest.Refused(w, "wrong_password", "POST", "/sessions", wire.SignIn{
				Email: unknown, Password: password,
			}); got != wrong {
				w.Errorf("an unknown address is told %+v, and a known one %+v", got, wrong)
			}
		}
		if signedInBy(w, wire.SignIn{Email: old.Email, Password: "un cafe\u0301 au lait"}).Me() != here.Me() {
			w.Error("signed in as someone else")
		}

		reset := linkFor(w, "Ada", "reset")
		if ada := token.Me(); here.Me() != ada || signedInBy(w, reset).Me() != ada {
			w.Error("the reset link signed in someone else")
		}
		signedOut(here)
		signedOut(token)
		servertest.Refused(w, "link_spent", "POST", "/sessions", reset)
		signedInBy(w, wire.SignIn{Email: old.Email, Password: reset.Password})
	})
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	w := newWorld(t)
	w.Join("Ada", "member")
	w.Join("Bo", "member")
	for _, email := range []string{"ada@example.test", "nobody@example.test"} {
		for range 10 {
			servertest.Refused(w, "wrong_password", "POST", "/sessions", wire.SignIn{Email: email, Password: "not the password"})
		}
		problem := servertest.Refused(w, "too_many_attempts", "POST", "/sessions", wire.SignIn{
			Email: strings.ToUpper(email), Password: password,
		})
		w.Says(problem.Hint, "Try again in")
		if problem.Status != http.StatusTooManyRequests {
			t.Errorf("the status is %d", problem.Status)
		}
	}
	signedInBy(w, wire.SignIn{Email: "bo@example.test", Password: password})
	refusals := servertest.Get[wire.List[wire.AuditEntry]](w, "/audit?action=credential.refused&person=Ada").Items
	if len(refusals) != 10 || refusals[0].Summary != "Refused a password from 127.0.0.1." {
		t.Errorf("the log has %+v", refusals)
	}
}

func TestOrganisationSettings(t *testing.T) {
	servertest.Each(t, func(w *world) {
		ada, bo := w.Join("Ada", "admin"), w.Join("Bo", "member")
		if s := servertest.Get[wire.Settings](w, "/settings"); *s.LooserLevels || s.ActiveTasks != 10 || s.AuditDays != 0 ||
			s.RequireGrants || len(s.FeaturesOff) > 0 {
			w.Errorf("at first: %+v", s)
		}
		for _, on := range []bool{false, true} {
			servertest.Refused(ada, "owner_required", "PATCH", "/settings", wire.SettingsChange{LooserLevels: &on})
		}
		for _, bad := range []wire.SettingsChange{{ActiveTasks: new(-1)}, {AuditDays: new(1)}, {FeaturesOff: &[]string{"magic"}}} {
			servertest.Refused(ada, "invalid", "PATCH", "/settings", bad)
		}
		servertest.Refused(bo, "admin_required", "PATCH", "/settings", wire.SettingsChange{ActiveTasks: new(99)})
		s := servertest.Call[wire.Settings](ada, "PATCH", "/settings", wire.SettingsChange{
			ActiveTasks: new(0), AuditDays: new(90), RequireGrants: new(true),
		})
		if s.LooserLevels != nil || s.ActiveTasks != 0 || s.AuditDays != 90 || !s.RequireGrants {
			w.Errorf("an admin gets %+v", s)
		}

		servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"tokens", "tokens"}})
		w.Says(servertest.Refused[none](bo, "feature_disabled", "GET", "/me", nil).Hint, "or another admin")
		browser := signedInBy(w, wire.SignIn{Email: "bo@example.test", Password: password})
		servertest.Refused(browser, "feature_disabled", "POST", "/credentials", wire.NewToken{Name: "Bot", Kind: "agent"})
		servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{}})
		bo.Me()
	})
}
