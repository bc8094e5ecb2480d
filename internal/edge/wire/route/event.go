package route

// The routes of the stream of events.
var (
	FollowEvents = Route[None, File]{
		ID:      "follow-events",
		Pattern: "GET /events",
		Summary: "Follow events",
	}
)
