package server_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/decant-db/decant/internal/testing/testenv"
)

// A tab is a page in headless Chromium.
type tab struct {
	ctx       context.Context
	downloads string
}

func openTab(t *testing.T) *tab {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), // it reaches nothing else
		chromedp.Flag("lang", "en-US"), chromedp.StartTimeout(time.Minute),
	})
	b := &tab{downloads: t.TempDir()}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b.do(t, chromedp.EmulateViewport(1280, 800))
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloads,
	})
	must(t, err)
	return b
}

// goBack presses Back, after the script has returned: one that is still running
// when its page goes is an error.
var goBack = chromedp.Evaluate[chromedp.Void]("void setTimeout(() => history.back(), 50)")

func (b *tab) do(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	must(t, chromedp.Do(b.ctx, steps...))
}

// follow takes steps that lead to another page, and waits for it.
func (b *tab) follow(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	must(t, err)
}

// want waits until a JavaScript expression has a value, as text.
func (b *tab) want(t *testing.T, expression, want string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
			"{ const $ = s => document.querySelector(s), focused = document.activeElement; String("+expression+") }"))
		if err == nil && got == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is %q, %v; want %q", expression, got, err, want)
		}
	}
}

// downloaded waits for a file, which Chromium names only once it is whole.
func (b *tab) downloaded(t *testing.T, name string) (content []byte) {
	t.Helper()
	eventually(t, name+" is downloaded", func() bool {
		content, _ = os.ReadFile(filepath.Join(b.downloads, name))
		return len(content) > 0
	})
	return content
}

// checkFits opens a page at the width of a phone, and then of a desktop.
func (b *tab) checkFits(t *testing.T, name, url string) {
	t.Helper()
	b.do(t, chromedp.Navigate(url))
	b.checkFitsOn(t, phone, name)
	b.checkFitsOn(t, desktop, name)
}

type device struct {
	name          string
	width, height int64
}

var phone, desktop = device{"phone", 375, 740}, device{"desktop", 1280, 800}

// checkFitsOn checks the page that is open, and leaves the tab at the device's size.
func (b *tab) checkFitsOn(t *testing.T, d device, name string) {
	t.Helper()
	b.do(t, chromedp.EmulateViewport(d.width, d.height))
	b.want(t, "[innerWidth, document.documentElement.scrollWidth <= innerWidth]", fmt.Sprint(d.width, ",true"))
	b.want(t, `[...document.querySelectorAll("button, input:not([type=hidden]), select, .list a")].every(e => e.offsetHeight >= 44)`, "true")
	b.want(t, `performance.getEntriesByType("resource").every(r => r.name.startsWith(origin) && r.responseStatus == 200 || r.name.endsWith(".ico"))`, "true")
	b.screenshot(t, name+"-"+d.name)
}

// tabTo presses Tab until the focus is on an element, and checks that it shows.
func (b *tab) tabTo(t *testing.T, selector string) {
	t.Helper()
	b.want(t, fmt.Sprintf(`document.readyState == "complete" && $(%q) != null`, selector), "true")
	for range 40 {
		b.do(t, chromedp.KeyEvent(kb.Tab))
		reached, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%q)", selector)))
		if must(t, err); reached {
			b.want(t, "getComputedStyle(focused).outlineStyle", "solid")
			return
		}
	}
	t.Fatalf("Tab does not reach %s", selector)
}

// sendHeaders adds headers, given as names and values, to every request, as a sign-in proxy would.
func (b *tab) sendHeaders(t *testing.T, pairs []string) {
	t.Helper()
	headers := network.Headers{}
	for i := 0; i < len(pairs); i += 2 {
		headers[pairs[i]] = pairs[i+1]
	}
	_, err := chromedp.Call(b.ctx, network.SetExtraHTTPHeaders, network.SetExtraHTTPHeadersParams{Headers: headers})
	must(t, err)
}

func (b *tab) clearCookies(t *testing.T) {
	t.Helper()
	_, err := chromedp.CallBrowser(b.ctx, storage.ClearCookies, storage.ClearCookiesParams{})
	must(t, err)
}

// screenshot saves the page in the folder that DECANT_SCREENSHOTS names, if any.
func (b *tab) screenshot(t *testing.T, name string) {
	t.Helper()
	if dir := os.Getenv("DECANT_SCREENSHOTS"); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644))
	}
}
