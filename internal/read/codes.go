package read

import "github.com/decant-db/decant/internal/diag"

// The codes of errors about a file. Package scan has those that parsers share.
const (
	CodeEmpty     diag.Code = "empty_file"
	CodeChanged   diag.Code = "file_changed"
	CodeAmbiguous diag.Code = "ambiguous_layout"
)

// The codes of faults in a row.
const (
	CodeTooFewFields  diag.Code = "too_few_fields"
	CodeTooManyFields diag.Code = "too_many_fields"
	CodeNoHeading     diag.Code = "value_without_heading"
)

// The codes of warnings.
const (
	CodeOtherSheets    diag.Code = "other_sheets"
	CodeOtherFiles     diag.Code = "other_files"
	CodeRepeatedFile   diag.Code = "repeated_file"
	CodeTitleSkipped   diag.Code = "title_skipped"
	CodeHeaderLikeData diag.Code = "header_like_data"
	CodeMoreHeadings   diag.Code = "more_headings"
	CodeSecondHeader   diag.Code = "second_header"
	CodeRepeatedHeader diag.Code = "repeated_header"
	CodeBlankSkipped   diag.Code = "blank_rows_skipped"
	CodeBlankKept      diag.Code = "blank_rows_kept"
	CodeMerged         diag.Code = "merged_cells"
	CodeJoinedLines    diag.Code = "joined_lines"
	CodeTotals         diag.Code = "totals_row"
	CodeNote           diag.Code = "note_row"
	CodeLeftOut        diag.Code = "row_left_out"
	CodePercentAsText  diag.Code = "percentage_as_text"
	CodeMixedUnits     diag.Code = "mixed_format_units"
)
