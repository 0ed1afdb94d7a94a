package web

import (
	"cmp"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
)

func (s *server) createToken(w http.ResponseWriter, r *http.Request) error {
	var request api.TokenRequest
	if err := readJSON(w, r, &request); err != nil {
		return err
	}
	token, err := s.RM.CreateToken(r.Context(), request.User, cmp.Or(request.Role, api.UserRole))
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/api/v1/tokens/"+token.ID)
	w.Header().Set("Cache-Control", "no-store")
	return writeJSON(w, http.StatusCreated, token)
}

func (s *server) listTokens(r *http.Request) (api.TokenList, error) {
	tokens, err := s.RM.Tokens(r.Context())
	return api.TokenList{Tokens: tokens}, err
}

func (s *server) revokeToken(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.RM.RevokeToken(r.Context(), pathID(r)))
}

func (s *server) putQueueSecret(w http.ResponseWriter, r *http.Request) error {
	var secret api.Secret
	if err := readJSON(w, r, &secret); err != nil {
		return err
	}
	return noContent(w, s.RM.PutQueueSecret(r.Context(), mux.Vars(r)["name"], mux.Vars(r)["secret"], secret.Value))
}

func (s *server) removeQueueSecret(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.RM.SetQueueSecret(r.Context(), mux.Vars(r)["name"], mux.Vars(r)["secret"], nil))
}
