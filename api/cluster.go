package api

// Resources is an amount of memory, CPU and countable resources.
type Resources struct {
	MemoryMB int64   `json:"memoryMB"`
	VCores   float64 `json:"vcores"`
	// Named holds countable resources, such as "gpu".
	Named map[string]int64 `json:"named,omitempty"`
}

// Cluster describes a cluster as its leader sees it.
type Cluster struct {
	// Leader is the leading member's address.
	Leader string `json:"leader"`
	// Nodes, Capacity and Used leave out lost nodes.
	Nodes    int       `json:"nodes"`
	Capacity Resources `json:"capacity"`
	Used     Resources `json:"used"`
	// Platform is what job binaries must be built for, such as "linux/amd64".
	Platform string `json:"platform"`
	// Builtins names the built-in jobs.
	Builtins []string `json:"builtins"`
	// SharedRoots are the directories that plain paths must lie in.
	SharedRoots []string `json:"sharedRoots"`
}

// Node describes a NodeManager.
type Node struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// State is RUNNING, UNHEALTHY, DRAINING, DISCONNECTED or LOST.
	State string `json:"state"`
	// Problem says why an unhealthy node gets no work.
	Problem    string    `json:"problem,omitempty"`
	Capacity   Resources `json:"capacity"`
	Used       Resources `json:"used"`
	Containers int       `json:"containers"`
	Rack       string    `json:"rack,omitempty"`
	Labels     []string  `json:"labels,omitempty"`
}

// NodeList lists nodes by ID.
type NodeList struct {
	Nodes []Node `json:"nodes"`
}

// Member is a ResourceManager in the Raft group.
type Member struct {
	// Address is the HOST:PORT of its RPC port, and also its name.
	Address string `json:"address"`
	Leader  bool   `json:"leader"`
	// Voter is false while a new member catches up.
	Voter     bool `json:"voter"`
	Reachable bool `json:"reachable"`
}

// MemberList lists the Raft group.
type MemberList struct {
	Members []Member `json:"members"`
}
