package load

import "github.com/decant-db/decant/internal/diag"

// The codes of problems with a value. The readers and the encoders have more.
const (
	codeBadValue     diag.Code = "bad_value"
	codeBadRow       diag.Code = "bad_row"
	codeMissingValue diag.Code = "missing_value"
	codeMissingKey   diag.Code = "missing_key"
	codeNeedsRepair  diag.Code = "needs_repair"
)

// The codes of problems with a value that is of its column's type.
const (
	codeOutOfScope   diag.Code = "out_of_scope"
	codeNoMatch      diag.Code = "lookup_no_match"
	codeManyMatches  diag.Code = "lookup_many_matches"
	codeRepeatedKey  diag.Code = "repeated_key"
	codeCheck        diag.Code = "check_constraint"
	codeUnique       diag.Code = "unique_constraint"
	codeExclusion    diag.Code = "exclusion_constraint"
	codeForeignKey   diag.Code = "foreign_key"
	codeNotPermitted diag.Code = "not_permitted"
	codeReadOnly     diag.Code = "read_only"
)

// The codes of errors about an input as a whole.
const (
	codeUnknownHeading diag.Code = "unknown_heading"
	codeMissingColumn  diag.Code = "missing_column"
	codeNoColumns      diag.Code = "no_columns"
	codeRoundedKey     diag.Code = "rounded_key"
	codeAllRejected    diag.Code = "all_rejected"
	codeTooMany        diag.Code = "too_many"
	codeOtherTable     diag.Code = "other_table"
	codeChanged        diag.Code = "file_changed"
	// CodeNoKeyColumn is an input that lacks a column of the upsert's key.
	CodeNoKeyColumn diag.Code = "no_key_column"
)

// The codes of warnings.
const (
	codeColumnSkipped  diag.Code = "column_skipped"
	codeMatchedByOrder diag.Code = "matched_by_order"
	codeTypeNotUsed    diag.Code = "type_not_used"
	codeNotChecked     diag.Code = "not_checked"
	codeKeyNotUnique   diag.Code = "key_not_unique"
	codeIdentityKept   diag.Code = "identity_kept"
	codeSequenceBehind diag.Code = "sequence_behind"
	codeNoEndMark      diag.Code = "no_end_mark"
)
