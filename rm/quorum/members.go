package quorum

// Member describes one member of the cluster.
type Member struct {
	// ID is that of the member's directory.
	ID      string
	Address string
	// Voter is false while a new member catches up.
	Voter     bool
	Leader    bool
	Reachable bool
}
