package api

// QueueDefinition is what an operator says of a queue. Percentages are of the
// whole cluster, and hold for each resource.
type QueueDefinition struct {
	// Name is the path from the top of the tree, such as "etl.daily".
	Name             string  `json:"name" yaml:"name"`
	GuaranteePercent float64 `json:"guaranteePercent,omitempty" yaml:"guaranteePercent"`
	// MaximumPercent and UserLimitPercent set no limit when they are zero.
	MaximumPercent   float64 `json:"maximumPercent,omitempty" yaml:"maximumPercent"`
	UserLimitPercent float64 `json:"userLimitPercent,omitempty" yaml:"userLimitPercent"`
	// Policy is "fair", the default, or "fifo".
	Policy string `json:"policy,omitempty" yaml:"policy"`
	// Grace is how long borrowers have to give back what the queue is owed, such as "30s".
	Grace string `json:"grace,omitempty" yaml:"grace"`
	// Admins, Submitters and Viewers name users, and hold for the queues below too.
	Admins     []string `json:"admins,omitempty" yaml:"admins"`
	Submitters []string `json:"submitters,omitempty" yaml:"submitters"`
	Viewers    []string `json:"viewers,omitempty" yaml:"viewers"`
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

// QueueChange takes a job or an application to another queue.
type QueueChange struct {
	Queue string `json:"queue"`
}

// PriorityChange changes the place of a job or an application in its queue. Higher goes first.
type PriorityChange struct {
	Priority *int `json:"priority"`
}
