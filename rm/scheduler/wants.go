package scheduler

// Wants reports whether an application has asked for more than it has been granted.
func (s *Scheduler) Wants(appID string) bool {
	a := s.apps[appID]
	return a != nil && a.wants()
}
