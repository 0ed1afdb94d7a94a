package api

// QueueDefinition is what an operator says of a queue. Percentages are of the
// whole cluster, and hold for each resource.
type QueueDefinition struct {
	// Name is the path from the top of the tree, such as "etl.daily".
	Name             string  `json:"name"`
	GuaranteePercent float64 `json:"guaranteePercent,omitempty"`
	// MaximumPercent and UserLimitPercent set no limit when they are zero.
	MaximumPercent   float64 `json:"maximumPercent,omitempty"`
	UserLimitPercent float64 `json:"userLimitPercent,omitempty"`
	// Policy is "fair", the default, or "fifo".
	Policy string `json:"policy,omitempty"`
	// Grace is how long borrowers have to give back what the queue is owed, such as "30s".
	Grace string `json:"grace,omitempty"`
	// Admins, Submitters and Viewers name users, and hold for the queues below too.
	Admins     []string `json:"admins,omitempty"`
	Submitters []string `json:"submitters,omitempty"`
	Viewers    []string `json:"viewers,omitempty"`
}

// Queue is a definition with what the queue, and those below it, hold and want.
type Queue struct {
	QueueDefinition
	// Leaf means that it has no children, and so takes applications.
	Leaf bool `json:"leaf"`
	// Guarantee and Maximum are its shares of the nodes now in service.
	Guarantee Resources `json:"guarantee"`
	Maximum   Resources `json:"maximum"`
	Used      Resources `json:"used"`
	// Demand is what is asked for and not yet granted.
	Demand Resources `json:"demand"`
	// Running and Pending count applications.
	Running    int `json:"running"`
	Pending    int `json:"pending"`
	Containers int `json:"containers"`
}

// QueueList lists queues by name, which puts each before its children.
type QueueList struct {
	Queues []Queue `json:"queues"`
}

// QueueTree defines every queue of a cluster.
type QueueTree struct {
	Queues []QueueDefinition `json:"queues"`
}
