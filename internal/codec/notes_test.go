package codec_test

import (
	"reflect"
	"testing"

	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/table"
)

func TestAddNotesAddsEveryCount(t *testing.T) {
	var ones, twos table.Notes
	for i := range reflect.TypeFor[table.Notes]().NumField() {
		reflect.ValueOf(&ones).Elem().Field(i).SetInt(1)
		reflect.ValueOf(&twos).Elem().Field(i).SetInt(2)
	}
	if got := codec.AddNotes(ones, ones); got != twos {
		t.Errorf("got %+v", got)
	}
}
