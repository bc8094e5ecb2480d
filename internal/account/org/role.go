package org

import (
	"slices"

	"remit/internal/lib/fault"
)

// A Role is what a person may do in the organisation.
type Role string

// The roles.
const (
	Owner   Role = "owner"
	Admin   Role = "admin"
	Editor  Role = "editor"
	Member  Role = "member"
	Viewer  Role = "viewer"
	Demo    Role = "demo"
	Finance Role = "finance"
)

// Roles lists every role, from the one that may do the most.
var Roles = []Role{Owner, Admin, Editor, Member, Viewer, Demo, Finance}

// A Right is something that some roles may do. Its words complete "you cannot …".
type Right string

// The rights. MustAdminister guards what only the owner and admins may do.
const (
	Chat    Right = "chat"
	Work    Right = "change anything"
	Loosen  Right = "loosen a level"
	Publish Right = "publish"
	Pay     Right = "see or change the organisation's spending"
)

var rights = map[Right][]Role{
	Chat:    {Owner, Admin, Editor, Member, Demo},
	Work:    {Owner, Admin, Editor, Member},
	Loosen:  {Owner, Admin, Editor},
	Publish: {Owner, Admin, Editor},
	Pay:     {Owner, Admin, Finance},
}

// May reports whether the role has the right.
func (r Role) May(right Right) bool { return slices.Contains(rights[right], r) }

// Must refuses a role without the right.
func (r Role) Must(right Right) error {
	if !r.May(right) {
		return fault.Forbidden("role_required", "with the role %s, you cannot %s", r, right).WithHint("An admin can change your role.")
	}
	return nil
}
