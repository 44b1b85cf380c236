package declared

import "github.com/decant-db/decant/poolvet/testdata/plain"

type frame struct{ id int }

var free []*frame

//poolvet:get
func take() *frame { return free[len(free)-1] }

//poolvet:put f
func give(why string, f *frame) { free = append(free, f) }

type viewer interface {
	//poolvet:alias f
	View(f *frame) []byte
	//poolvet:put
	Done()
}

//poolvet:put buffer
func misnamed(f *frame) {} // want directive `misnamed has no parameter buffer`

//poolvet:release
func misspelt(f *frame) {} // want directive `no such directive`

func byComment() int {
	f := take()
	give("done", f)
	return f.id // want use-after-put
}

func throughAnInterface(v viewer) []byte {
	f := take()
	defer give("done", f)
	return v.View(f) // want alias
}

func aReceiver(v viewer) {
	v.Done()
	v.Done() // want double-put
}

func byOption(a plain.Arena, b []byte) byte {
	a.Return("done", b)
	return b[0] // want use-after-put
}

//poolvet:put
func closeArena(a plain.Arena) {}

func byFlag(a plain.Arena) []byte {
	defer closeArena(a)
	return a.Window() // want alias
}
