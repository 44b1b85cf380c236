package decant

import "github.com/decant-db/decant/internal/load"

// An ImportError lists a file's bad values. It is of the kind [ErrBadFile].
type ImportError struct {
	// Name is that of the file, if there is only one.
	Name string
	// Problems holds the first 20. ImportOptions.OnProblem is given them all.
	Problems []ImportProblem
	// Count is how many were found.
	Count int64
	// Partial says that the rest of the file was not read. A dry run reads it all.
	Partial bool
}

// An ImportProblem is a value that cannot go into its column, or a row that
// does not fit the header or the table.
type ImportProblem struct {
	// Row is the number of the line, or of the row as Excel shows it.
	Row int64
	// Position is for people: "line 7" or "cell C7".
	Position string
	// Column and Type are the table's, and empty if the whole row is at fault.
	Column, Type string
	// Value is the cell's first 80 characters.
	Value string
	// Reason is empty if the value is simply not of the type.
	Reason string
	// Code is kept for good. docs/import-messages.md lists them.
	Code string
	// Heading is the file's own for the column.
	Heading string
	// Input names the file and sheet, if there are several.
	Input string
	// Message is Reason for whoever made the file, such as "expected at most 20
	// characters". It names no SQL type, constraint or option.
	Message string
}

// String returns the problem on one line.
func (p ImportProblem) String() string { return load.Problem(p).String() }

// Error returns a line for each problem.
func (e *ImportError) Error() string {
	problems := make([]load.Problem, len(e.Problems))
	for i, problem := range e.Problems {
		problems[i] = load.Problem(problem)
	}
	return (&load.ProblemsError{Name: e.Name, Problems: problems, Count: e.Count, Partial: e.Partial}).Error()
}

// Is reports whether target is [ErrBadFile].
func (e *ImportError) Is(target error) bool { return target == ErrBadFile }

func importErrorOf(e *load.ProblemsError) *ImportError {
	problems := make([]ImportProblem, len(e.Problems))
	for i, problem := range e.Problems {
		problems[i] = ImportProblem(problem)
	}
	return &ImportError{Name: e.Name, Problems: problems, Count: e.Count, Partial: e.Partial}
}
