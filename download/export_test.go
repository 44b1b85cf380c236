package download

// Joined counts the clients of the results that can be shared.
func (m *Manager) Joined() (n int) {
	m.mu.Lock()
	defer m.unlock()
	for _, res := range m.shared {
		n += res.clients
	}
	return n
}

// ShareKey is shareKey.
var ShareKey = shareKey
