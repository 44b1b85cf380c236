package main
import ("fmt";"os";"time"; o "github.com/decant-db/decant/zz/old"; n "github.com/decant-db/decant/zz/new")
func main(){
 for _,name:=range []string{"orders","compact","wide","nums","longt","jp"}{
  d,_:=os.ReadFile("/tmp/books/"+name+".xml")
  const B=256<<10
  k:=len(d)/B
  best:=make([][4]time.Duration,k); var sz [4]int
  for r:=range 12 { for i:=range k {
   o.Load(d[i*B:(i+1)*B]); n.Load(d[i*B:(i+1)*B])
   j:=(r%2)*2 // one pass for each input, so that branches are not learnt
   for jj,f:=range [][]func()int{{o.Run,n.Run},{o.Tok,n.Tok}}[r%2] {
    s:=time.Now(); z:=f(); e:=time.Since(s)
    if r<2 {sz[j+jj]+=z}
    if r<2||e<best[i][j+jj]{best[i][j+jj]=e}
   }}}
  var t [4]time.Duration
  for _,b:=range best{for j:=range t{t[j]+=b[j]}}
  fmt.Printf("%-8s time %.2f size %.3f | old %v tok %v; new %v tok %v\n",name,float64(t[1])/float64(t[0]),float64(sz[1])/float64(sz[0]),t[0].Round(1e4),t[2].Round(1e4),t[1].Round(1e4),t[3].Round(1e4))
 }
}
