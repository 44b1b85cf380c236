package interpret

import (
	"fmt"
)

// A lesson is what a column's values have shown about one convention, such as
// the decimal mark. Its strings are values, kept for messages.
type lesson struct {
	given   bool   // by an option, so there is nothing to learn
	witness string // the value that showed it
	dissent string // the first that showed otherwise
	relied  string // the first that reads two ways, and was read by the witness
}

// contradict records a value that goes against the witness. That is the fault
// of the one value, unless another has been read on the witness's word.
func (l *lesson) contradict(text []byte, flag string) error {
	if l.given {
		return fmt.Errorf("it does not fit %s", flag)
	}
	if l.dissent == "" {
		l.dissent = string(text)
	}
	if l.relied != "" {
		return l.conflict(flag)
	}
	return fmt.Errorf("it is not written like %s, in the same column; %s says which is right", l.witness, flag)
}

// rely records a value that only the lesson tells how to read.
func (l *lesson) rely(text []byte, flag string) error {
	if l.relied == "" {
		l.relied = string(text)
	}
	if l.dissent != "" {
		return l.conflict(flag)
	}
	return nil
}

func (l *lesson) conflict(flag string) error {
	return ambiguity("%s reads two ways, and the column has both %s and %s; say which is right with %s",
		l.relied, l.witness, l.dissent, flag)
}
