package edit_test

import (
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
