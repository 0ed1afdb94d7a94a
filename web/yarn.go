package web

import (
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/web/yarn"
)

// yarnRoutes are those of YARN's REST API, which docs/yarn-api.md describes.
func (s *server) yarnRoutes() (routes []route) {
	translator := &yarn.API{RM: s.RM, Apps: s.Apps, Jobs: s.Jobs, Store: s.Store, Started: time.Now()}
	for _, described := range translator.Routes() {
		who := users
		if described.Private {
			who = owners
		}
		routes = append(routes, route{described.Method, described.Path, who, leaderAnswers, answerAsHadoop(described.Serve), nil})
	}
	return routes
}

func answerAsHadoop(serve func(*yarn.Request) (any, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		content, err := readText(w, r)
		if err != nil {
			return err
		}
		result, err := serve(&yarn.Request{Request: r, Content: content, Vars: mux.Vars(r), Origin: origin(r)})
		if err != nil {
			return err
		}
		accepted, isAccepted := result.(yarn.Accepted)
		if !isAccepted {
			return writeJSON(w, http.StatusOK, result)
		}
		w.Header().Set("Location", accepted.Location)
		if accepted.Body != nil {
			return writeJSON(w, http.StatusAccepted, accepted.Body)
		}
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
}
