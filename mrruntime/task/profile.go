package task

import (
	"bytes"
	"path"
	"runtime/pprof"

	"github.com/weftmr/weft/mrruntime/settings"
)

const profilesDir = "_profiles"

// startProfiles returns the function that saves the attempt's profiles among its output.
func (a *Attempt) startProfiles() (save func() error) {
	var cpu, heap bytes.Buffer
	// A process has one CPU profiler. In a local run another attempt may hold it,
	// and that attempt's profiles then cover this one too.
	if !settings.Profile.Get(a.Conf) || pprof.StartCPUProfile(&cpu) != nil {
		return func() error { return nil }
	}
	running := true
	a.Defer(func() {
		if running {
			pprof.StopCPUProfile()
		}
	})
	return func() error {
		running = false
		pprof.StopCPUProfile()
		if err := pprof.WriteHeapProfile(&heap); err != nil {
			return err
		}
		for kind, profile := range map[string]*bytes.Buffer{"cpu": &cpu, "heap": &heap} {
			w, finish, err := a.stage(a.sideDir(path.Join(profilesDir, a.Spec.Id+"."+kind+".pprof")))
			if err == nil {
				_, err = profile.WriteTo(w)
			}
			if err == nil {
				err = finish()
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
