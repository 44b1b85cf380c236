// Package plain knows nothing of pools.
package plain

type Text struct{ data []byte }

func (t *Text) View() []byte { return t.data[:len(t.data):len(t.data)] }
func (t *Text) Copy() []byte { return append([]byte(nil), t.data...) }

// Store keeps what it is given, or a copy.
type Store struct {
	items map[string][]byte
	last  []byte
}

func (s *Store) Set(key string, value []byte)     { s.items[key] = value }
func (s *Store) SetCopy(key string, value []byte) { s.items[key] = append([]byte(nil), value...) }
func (s *Store) SetLast(value []byte)             { s.last = value }

type Message struct{ Body []byte }

func NewMessage(body []byte) *Message { return &Message{Body: body} }

// Arena hides what it does.
type Arena interface {
	Return(tag string, b []byte)
	Window() []byte
}
