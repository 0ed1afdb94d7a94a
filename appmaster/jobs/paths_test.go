package jobs

import "testing"

func TestTheDataAreaStaysOpenInAPrivateDirectory(t *testing.T) {
	rules := pathRules{data: "/weft/store/data", private: []string{"/weft", "/weft/store/data/_scratch"}}
	for path, allowed := range map[string]bool{
		"/weft/store/data/logs":         true,
		"/weft/store/data/_scratch/job": false,
		"/weft/store/database":          false,
		"/weft/secret":                  false,
		"/elsewhere":                    false,
	} {
		if err := rules.check(path, path); (err == nil) != allowed {
			t.Errorf("%s: %v", path, err)
		}
	}
}
