package web

import (
	"net/http"

	"github.com/gorilla/mux"
)

// Routes lists, as "METHOD PATH", all that a handler from New serves.
func Routes(handler http.Handler) (routes []string) {
	_ = handler.(frontDoor).router.Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		path, _ := route.GetPathTemplate()
		methods, _ := route.GetMethods()
		routes = append(routes, append(methods, "ANY")[0]+" "+path)
		return nil
	})
	return routes
}
