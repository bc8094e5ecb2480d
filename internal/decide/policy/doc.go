// Package policy decides whether a call runs, asks or is denied. It is pure: values in, values out, with no
// clock, files or network, so any past verdict can be replayed at another level.
//
// Start at [Decide]. It takes what a call would do, as a list of [Finding], and weighs that against:
//
//   - the level, through the table of classes (class.go, level.go);
//   - the decisions that a person had Remit remember (rule.go), which a card offers (offer.go);
//   - the bounds of the role, the mode and the grant (bounds.go, mode.go, recipient.go).
//
// The findings come from package judge, and from the tools themselves.
package policy
