package deliver

import (
	"context"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// Blocks says why a result may not go to the target, or is empty. Only that of a run that met personal data is ever blocked.
func Blocks(ctx context.Context, q store.Querier, to Target, personalData bool) (string, error) {
	if !personalData || to.IsZero() {
		return "", nil
	}
	if to.Channel != "" {
		c, err := on(q).findChannel(ctx, to.Channel)
		if err != nil && !store.Missing(err) {
			return "", err
		}
		to.Email = c.Place
		if c.Kind != Email {
			return "The result of a run that met personal data never goes to Mattermost, Slack or a webhook.", nil
		}
	}
	settings, err := org.ReadSettings(ctx, q)
	if err != nil {
		return "", err
	}
	if settings.Protection.NoMail {
		return "An admin has turned off e-mail for the results of runs that met personal data.", nil
	}
	people, err := org.Everyone(ctx, q)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(people, func(p org.Person) bool { return p.Active && p.Joined() && strings.EqualFold(p.Email, to.Email) })
	switch {
	case i < 0:
		return "The result of a run that met personal data goes only to an active person who has joined the organisation.", nil
	case !people[i].EmailTrusted: // or anyone could make any address their own
		return "The result of a run that met personal data goes only to an address that an admin has set.", nil
	}
	return "", nil
}

// personal reports whether the run met personal data, or its result holds some all the same.
// It looks at the result before that is cut to size, which could leave half a value.
func personal(ctx context.Context, q store.Querier, r run.Run, m Message) (bool, error) {
	if r.PersonalData {
		return true, nil
	}
	settings, err := org.ReadSettings(ctx, q)
	if err != nil {
		return false, err
	}
	detector, err := settings.Protection.Detector()
	if err != nil {
		return true, nil //nolint:nilerr // what cannot be checked counts as personal
	}
	return holds(detector, m.Subject+"\n"+m.Text), nil
}
