package web

import (
	"math"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/rm/queues"
)

func (s *server) listQueues(r *http.Request) (api.QueueList, error) {
	all, err := s.RM.Queues(r.Context())
	list := api.QueueList{Queues: make([]api.Queue, len(all))}
	for i, q := range all {
		list.Queues[i] = api.Queue{
			QueueDefinition: queues.Describe(q.Queue),
			Leaf:            q.Leaf,
			Guarantee:       apps.Resources(q.Guarantee),
			Maximum:         apps.Resources(q.Maximum),
			Used:            apps.Resources(q.Used),
			Demand:          apps.Resources(q.Demand),
			Running:         q.Running,
			Pending:         q.Pending,
			Containers:      q.Containers,
		}
	}
	return list, err
}

func (s *server) replaceQueues(w http.ResponseWriter, r *http.Request) error {
	var tree api.QueueTree
	if err := readJSON(w, r, &tree); err != nil {
		return err
	}
	defined, err := queues.Define(tree.Queues...)
	if err != nil {
		return err
	}
	return noContent(w, s.RM.ReplaceQueues(r.Context(), defined))
}

func (s *server) putQueue(w http.ResponseWriter, r *http.Request) error {
	name := mux.Vars(r)["name"]
	definition := api.QueueDefinition{Name: name}
	if err := readJSON(w, r, &definition); err != nil {
		return err
	}
	if queues.Canonical(definition.Name) != queues.Canonical(name) {
		return api.CodeInvalid.Errorf("the path names queue %.100q, and the body %.100q", name, definition.Name)
	}
	defined, err := queues.Define(definition)
	if err != nil {
		return err
	}
	return noContent(w, s.RM.PutQueue(r.Context(), defined[0]))
}

func (s *server) removeQueue(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.RM.RemoveQueue(r.Context(), mux.Vars(r)["name"]))
}

func (s *server) moveJob(w http.ResponseWriter, r *http.Request) error {
	var move api.QueueChange
	if err := readJSON(w, r, &move); err != nil {
		return err
	}
	if move.Queue == "" {
		return api.CodeInvalid.Errorf(`the request needs a "queue"`)
	}
	_, err := s.RM.Move(r.Context(), pathID(r), move.Queue)
	return noContent(w, err)
}

func (s *server) setJobPriority(w http.ResponseWriter, r *http.Request) error {
	var change api.PriorityChange
	if err := readJSON(w, r, &change); err != nil {
		return err
	}
	if change.Priority == nil || *change.Priority < math.MinInt32 || *change.Priority > math.MaxInt32 {
		return api.CodeInvalid.Errorf(`the request needs a "priority" from %d to %d`, math.MinInt32, math.MaxInt32)
	}
	_, err := s.RM.SetPriority(r.Context(), pathID(r), int32(*change.Priority))
	return noContent(w, err)
}
