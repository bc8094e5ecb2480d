package programs

const ownSettings = "is one of Remit's own commands, which are for people"

// onlyAlone makes a command forbidden once it is given an operand.
var onlyAlone = []Row{{If: "!#0", Class: forbidden, Does: ownSettings}}

// remit holds those of Remit's commands that change nothing and reveal no secret. All others are forbidden.
// It also holds the ways to turn its hooks off.
var remit = []Row{{
	Name: "remit", Is: Local | Bare | Strict, Class: forbidden, Does: ownSettings,
	Flags: Flags{Data: "--level --shell --workspace -n --limit"},
	When:  []Row{{If: "-v&#0&!--*", Class: routine}},
	Sub: []Row{
		{Name: "check help completion"},
		{Name: "doctor turns level", When: onlyAlone},
		{Name: "approvals rules model", Class: forbidden, Does: ownSettings, Sub: []Row{{Name: "list", When: onlyAlone}}},
	},
}, {
	Name: "codex",
	When: []Row{
		{
			If: "disable&*hooks --disable=*hooks", Class: forbidden,
			Does: "turns off the hooks through which Remit sees its calls",
		},
	},
	Flags: Flags{Data: "--disable"},
}, {
	Name: "claude opencode",
	When: []Row{
		{If: "--bare --pure", Class: opaque, Does: "starts an agent without the hooks through which Remit sees its calls"},
	},
}}
