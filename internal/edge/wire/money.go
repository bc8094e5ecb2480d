package wire

// Amounts of money are decimal strings, such as "1.50", so that no reader rounds them.

// Usage is what was spent in the last days, which are those of UTC.
type Usage struct {
	Currency string     `json:"currency"`
	Everyone bool       `json:"everyone" doc:"It covers the whole organisation, and not only the caller"`
	Total    Spending   `json:"total"`
	ByDay    []Spending `json:"by_day" doc:"Every day, the earliest first. The other lists start with the largest sum."`
	ByPerson []Spending `json:"by_person"`
	ByAgent  []Spending `json:"by_agent"`
	ByModel  []Spending `json:"by_model" doc:"Models and priced tools"`
}

// Spending is the sum under one name.
type Spending struct {
	ID       string `json:"id,omitempty" doc:"Of a person"`
	Name     string `json:"name,omitempty"`
	Spent    string `json:"spent"`
	Held     string `json:"held" doc:"For calls that are under way. They count in no other field."`
	Tokens   int64  `json:"tokens"`
	Calls    int64  `json:"calls"`
	Unpriced int64  `json:"unpriced" doc:"The calls whose price was unknown, which count as 0"`
}

// A Balance is the organisation's money.
type Balance struct {
	Currency string `json:"currency"`
	Prepaid  bool   `json:"prepaid" doc:"Without it, spending is only counted"`
	Locked   bool   `json:"locked" doc:"Nothing is spent"`
	ToppedUp string `json:"topped_up"`
	Spent    string `json:"spent" doc:"While it was prepaid"`
	Funds    string `json:"funds" doc:"Topped up, less spent"`
	Held     string `json:"held"`
	Left     string `json:"left" doc:"What calls can still hold"`
}

// A BalanceChange sets the fields that it holds.
type BalanceChange struct {
	Currency *string `json:"currency,omitempty" doc:"An ISO 4217 code. No amount is converted."`
	Prepaid  *bool   `json:"prepaid,omitempty"`
	Locked   *bool   `json:"locked,omitempty"`
}

// A TopUp adds to the balance, and makes it prepaid.
type TopUp struct {
	Amount string `json:"amount" doc:"Below 0, it corrects a mistake"`
}

// A NewPrice is what a model costs for a million tokens.
type NewPrice struct {
	Model      string `json:"model" doc:"PROVIDER/MODEL"`
	Input      string `json:"input"`
	Output     string `json:"output"`
	CacheRead  string `json:"cache_read,omitempty" doc:"That of input, if left out"`
	CacheWrite string `json:"cache_write,omitempty" doc:"That of input, if left out"`
}

// A Price is in force.
type Price struct {
	NewPrice
	Currency string `json:"currency"`
	ListedOn string `json:"listed_on,omitempty" doc:"The day of the shipped list that it comes from. Absent if an admin has set it."`
}
