package route

import "remit/internal/edge/wire"

// The routes of notices.
var (
	GetNotices = Route[None, wire.NoticeSettings]{
		ID:      "show-your-notice-settings",
		Pattern: "GET /notices",
		Summary: "Show your notice settings",
	}
	ChangeNotices = Route[WithBody[wire.NoticeChange], None]{
		ID:      "change-your-notice-settings",
		Pattern: "PATCH /notices",
		Summary: "Change your notice settings",
	}
	SendTestNotice = Route[None, wire.List[wire.NoticeOutcome]]{
		ID:      "send-test-notice",
		Pattern: "POST /notices/test",
		Summary: "Send a test notice",
	}
)
