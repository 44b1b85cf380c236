// Package doctest holds the tests that run the commands and code of README.md
// and docs/*.md. They read the pages themselves, so a page that stops being
// true fails a test. docs/development.md gives the rules for a page's author.
package doctest
