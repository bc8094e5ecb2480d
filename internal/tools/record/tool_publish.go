package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

type publishArgs struct {
	Records     []string           `json:"records" jsonschema:"their names or ids"`
	Environment policy.Environment `json:"environment,omitempty" jsonschema:"live, if left out, or preview"`
}

func (a publishArgs) environment() policy.Environment { return cmp.Or(a.Environment, policy.Live) }

func (in Invitation) environment() policy.Environment { return cmp.Or(in.Environment, policy.Live) }

func (rs *Records) publishTools() []tool.Tool {
	visible := tool.Annotations{OpenWorld: true}
	return []tool.Tool{
		define(rs, "publish_records", "Copies drafts to live, which visitors of their links see, or to preview, for reviewers. "+
			"A view shows its table as it is published, so publish both. A person always confirms changed columns.",
			visible, publishRecords),
		define(rs, "unpublish_records", "Takes records out of live or preview. Their drafts stay.", visible, unpublish),
		define(rs, "invite_guest", "Returns a link that lets one guest read some published records, until it expires or is revoked.",
			visible, inviteGuest),
		define(rs, "empty_bin", "Destroys the records in the bin for good, with their history.",
			tool.Annotations{Destructive: true}, emptyBin),
	}
}

func publishRecords(ctx context.Context, tc toolCall, a publishArgs) (tool.Plan, error) {
	if err := tc.reaches(policy.Dev); err != nil {
		return tool.Plan{}, err
	}
	if err := tc.writes(); err != nil {
		return tool.Plan{}, err
	}
	changes, err := tc.publish(ctx, a.Records, tc.in, 1)
	if err != nil {
		return tool.Plan{}, err
	}
	for _, c := range changes {
		if c.pages > 1 {
			c.plan.Warnings = append(c.plan.Warnings, fmt.Sprintf("This is only the first of %d pages. "+
				"The table's own Publish button shows them all, and so does `remit record publish --page`.", c.pages))
		}
	}
	return tc.writing(ctx, "Publish", policy.Publish, changes...)
}

func unpublish(ctx context.Context, tc toolCall, a publishArgs) (tool.Plan, error) {
	if tc.in == policy.Dev || len(a.Records) == 0 || len(a.Records) > maxTogether {
		return tool.Plan{}, fmt.Errorf("name 1 to %d records, and live or preview", maxTogether)
	}
	var changes []change
	for _, name := range a.Records {
		s, err := tc.open(ctx, name, tc.in, "")
		if err != nil {
			return tool.Plan{}, err
		}
		changes = append(changes, s.removal())
	}
	return tc.writing(ctx, "Unpublish", policy.Publish, changes...)
}

func inviteGuest(ctx context.Context, tc toolCall, in Invitation) (tool.Plan, error) {
	if err := tc.writes(); err != nil {
		return tool.Plan{}, err
	}
	g, names, err := tc.invitation(ctx, in)
	if err != nil {
		return tool.Plan{}, err
	}
	days := text.Count(cmp.Or(in.Days, usualGuestDays), "day")
	words := fmt.Sprintf("lets the guest %s read %s in %s, for %s", g.Name, strings.Join(names, ", "), tc.in, days)
	finding := tc.finding(policy.Publish, g.Name, words)
	finding.How = "to " + strings.Join(names, ", ")
	return tool.Plan{
		Findings: []policy.Finding{finding},
		Preview:  tool.Preview{Verb: "Invite", Subject: g.Name, Notes: []string{"You can revoke the invitation under Records, Guests."}},
		Version:  hash(g.Records),
		Run: func(ctx context.Context) tool.Result {
			_, link, err := tc.rs.admit(ctx, tc.who, g, names)
			return result("Nothing was sent. The user can pass this link on: "+link, err)
		},
	}, nil
}

func emptyBin(ctx context.Context, tc toolCall, _ inDraft) (tool.Plan, error) {
	if err := tc.writes(); err != nil {
		return tool.Plan{}, err
	}
	binned, err := tc.binned(ctx)
	if err != nil {
		return tool.Plan{}, err
	}
	if len(binned) == 0 {
		return tool.Plan{}, errors.New("the bin is empty")
	}

	var p tool.Plan
	var ids []string
	for _, r := range binned {
		ids = append(ids, r.ID)
		p.Preview.Changes = append(p.Preview.Changes, Difference{
			Record:      r.Name,
			Kind:        string(r.Kind),
			Environment: tc.in,
			Facts:       []string{"It is destroyed, with its history."},
		})
	}
	count := text.Count(len(ids), "record")
	p.Findings = []policy.Finding{tc.finding(policy.Irreversible, "", "destroys "+count+" in the bin")}
	p.Version = hash(ids)
	p.Preview.Verb = "Empty the bin of"
	p.Preview.Subject = count
	p.Run = func(ctx context.Context) tool.Result {
		return result("Destroyed "+count+".", tc.rs.destroy(ctx, tc.reader, ids))
	}
	return p, nil
}
