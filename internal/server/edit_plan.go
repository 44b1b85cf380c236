package server

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/edit"
	"github.com/decant-db/decant/internal/sender"
)

const (
	// perPage is how many problems and changed rows a page of a plan lists.
	perPage = 50
	// maxShown is how many characters of a value it shows.
	maxShown = 2000
)

// A planPage is one page of what a file would change: its bad cells, its
// conflicts, and then the rest.
type planPage struct {
	editPage
	counts
	Digest       string
	ProblemCount int64
	Warnings     []sender.Problem

	// What is on this page.
	Problems             []sender.Problem
	Conflicting, Changes []edit.Change

	Page, Pages            int
	PreviousURL, NextURL   string
	WorkbookURL, MatchURL  string
	CanApply, CanOverwrite bool
	OnConflict             edit.OnConflict
}

func (c *change) showPlan(w http.ResponseWriter) {
	p, changes := c.plan, c.changes()
	page := planPage{
		editPage: c.newPage("Review the changes", onConflictField), counts: countsOf(p), Digest: p.Digest, ProblemCount: int64(len(p.Problems)),
		Warnings: c.warnings(),
		CanApply: len(p.Problems) == 0 && len(changes) > 0, OnConflict: edit.OnConflict(c.form.Get(onConflictField)),
		CanOverwrite: !slices.ContainsFunc(changes, func(c edit.Change) bool { return c.Conflict != "" && c.Conflict != edit.Changed }),
	}
	switch c.form.Get(stepField) {
	case changedStep:
		page.Problem = "The data changed while you were looking, so nothing was applied. This is the new plan."
	case stoppedStep:
		page.Problem = "Nothing was applied. See what stands in the way below."
	}
	link := func(path, field, value string) string {
		return page.URL + path + "?" + with(c.settings(), field, value).Encode()
	}
	if c.pending.IsUndo {
		page.Title = "Undo these changes?"
	} else {
		page.WorkbookURL = page.URL + "/changes.xlsx?" + c.settings().Encode()
	}
	if c.matching != nil {
		page.MatchURL = link("", stepField, matchStep)
	}

	total := len(p.Problems) + len(changes)
	page.Pages = (total + perPage - 1) / perPage
	page.Page = pageNumber(c.form, page.Pages)
	if page.Page > 1 {
		page.PreviousURL = link("", pageField, strconv.Itoa(page.Page-1))
	}
	if page.Page < page.Pages {
		page.NextURL = link("", pageField, strconv.Itoa(page.Page+1))
	}
	for i := (page.Page - 1) * perPage; i < min(page.Page*perPage, total); i++ {
		if i < len(p.Problems) {
			page.Problems = append(page.Problems, c.problem(p.Problems[i]))
		} else if change := changes[i-len(p.Problems)]; change.Conflict != "" {
			page.Conflicting = append(page.Conflicting, change)
		} else {
			page.Changes = append(page.Changes, change)
		}
	}
	c.render(w, http.StatusOK, "edit-plan", page)
}

// shown cuts a value that is too long for a page.
func shown(value string) string {
	if short := fmt.Sprintf("%.*s", maxShown, value); len(short) < len(value) {
		return short + "…"
	}
	return value
}

// changes returns those of the plan, conflicts first. An undo has whole rows
// under the table's own names, of which only the report's columns may be shown.
func (c *change) changes() []edit.Change {
	var conflicts, others []edit.Change
	for _, change := range c.plan.Changes {
		if c.pending.IsUndo {
			change.Row, change.Cells = 0, slices.Clone(change.Cells)
			for i := range change.Cells {
				change.Cells[i].Heading = c.report.Edit.HeadingOf(change.Cells[i].Heading)
			}
			change.Cells = slices.DeleteFunc(change.Cells, func(cell edit.Cell) bool { return cell.Heading == "" })
		}
		if change.Conflict != "" {
			conflicts = append(conflicts, change)
		} else {
			others = append(others, change)
		}
	}
	return append(conflicts, others...)
}

func (c *change) problem(p decant.ImportProblem) sender.Problem {
	if c.pending.IsUndo {
		return sender.Problem{Code: p.Code, Heading: c.report.Edit.HeadingOf(p.Column), Message: p.Message}
	}
	return sender.ProblemOf(p)
}

func (c *change) warnings() (warnings []sender.Problem) {
	for _, w := range c.plan.Warnings {
		if warning, ok := sender.WarningOf(w); ok && !c.pending.IsUndo && len(warnings) < maxInAnswer {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
