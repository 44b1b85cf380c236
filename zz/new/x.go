package deflate
var xe = new(encoder)
var xin = new(input)
var xout []byte
func Load(p []byte){ copy(xin[:],p) }
func Run() int { xout = xe.appendBlock(xout[:0], xin, blockSize, false); return len(xout) }
func Tok() int { return len(xe.tokenize(xin, blockSize)) }
