package sender

import (
	"regexp"

	"github.com/decant-db/decant"
)

// A Problem is upload.Problem.
type Problem struct {
	Code    string `json:"code"`
	Input   string `json:"input,omitempty"`
	Row     int64  `json:"row,omitempty"`
	Cell    string `json:"cell,omitempty"`
	Heading string `json:"heading,omitempty"`
	Value   string `json:"value,omitempty"`
	Message string `json:"message"`
}

var cellAddress = regexp.MustCompile(`\b[A-Z]{1,3}\d+$`)

// ProblemOf returns what the sender may be told of a problem.
func ProblemOf(p decant.ImportProblem) Problem {
	return Problem{Code: p.Code, Input: p.Input, Row: p.Row, Cell: cellAddress.FindString(p.Position), Heading: p.Heading, Value: p.Value, Message: p.Message}
}

// WarningOf returns what the sender may be told of a warning. It is not ok if it
// is about the table, and so for whoever keeps that.
func WarningOf(w decant.ImportWarning) (warning Problem, ok bool) {
	switch w.Code {
	case "sequence_behind", "key_not_unique", "identity_kept", "not_checked", "type_not_used":
		return Problem{}, false
	default:
		return Problem{Code: w.Code, Input: w.Input, Row: w.Row, Heading: w.Heading, Message: sentence(w.Message)}, true
	}
}
