package pglock

// Queued returns how many callers wait behind the manager's own holders of a key.
func (m *Manager) Queued(n int64) int {
	m.gates.mu.Lock()
	defer m.gates.mu.Unlock()
	if g := m.gates.byKey[key{n: n}]; g != nil {
		return g.queue.Len()
	}
	return 0
}

// Unanswered returns how many requests the main session has queued or in flight.
func (m *Manager) Unanswered() int {
	m.mu.Lock()
	s := m.main
	m.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.tokens) + len(s.unlocks) + len(s.others) + len(s.flight)
}
