package storage

import (
	"cmp"
	"io/fs"
	"strings"
)

// A cluster shares one directory of its store with every job. Variables with
// this prefix say where that is and how to reach it, which leaves the plain ones
// to the job, for data on any other service.
const (
	sharedPrefix      = "STORE_DATA_"
	sharedDirVariable = sharedPrefix + "DIR"
	sharedHDFSUser    = "weft-data"
)

// Share returns the variables with which any Access reaches a canonical
// directory. They never hold a's own credentials, so there are none for S3
// unless a has a second key for the purpose.
func (a *Access) Share(dir string) (map[string]string, error) {
	if !IsRemote(dir) {
		return nil, nil
	}
	variables, err := a.variables()
	if err != nil {
		return nil, err
	}
	shared := map[string]string{sharedDirVariable: dir}
	if IsHDFS(dir) {
		shared[sharedPrefix+HDFSUserVariable] = cmp.Or(variables[sharedPrefix+HDFSUserVariable], sharedHDFSUser)
		return shared, nil
	}
	const idVariable, secretVariable = sharedPrefix + AccessKeyVariable, sharedPrefix + SecretKeyVariable
	id, secret := variables[idVariable], variables[secretVariable]
	if id == "" && secret == "" {
		return nil, nil
	}
	if id == "" || secret == "" {
		return nil, errHalfKey(idVariable, secretVariable)
	}
	own, err := a.s3()
	if err != nil {
		return nil, err
	}
	if key, _ := own.client.GetCreds(); key.AccessKeyID == id {
		return nil, explain(fs.ErrInvalid, "%s is the store's own key, and every job gets it: use one that reaches only %s", idVariable, dir)
	}
	shared[idVariable], shared[secretVariable] = id, secret
	for name, value := range a.Location() {
		shared[sharedPrefix+name] = value
	}
	return shared, nil
}

// reaching returns the Access that a remote path calls for.
func (a *Access) reaching(path string) *Access {
	variables, _ := a.variables() // using the Access reports the error
	// A replayed task has its job's variables but none of the secrets.
	if dir := variables[sharedDirVariable]; IsHDFS(dir) || dir != "" && variables[sharedPrefix+AccessKeyVariable] != "" {
		if canonical, err := Canonical(path); err == nil && Within(canonical, dir) {
			return a.shared()
		}
	}
	return a
}

func (a *Access) newShared() *Access {
	variables, _ := a.variables()
	shared := map[string]string{}
	for name, value := range variables {
		if name, found := strings.CutPrefix(name, sharedPrefix); found {
			shared[name] = value
		}
	}
	return JobAccess(shared)
}
