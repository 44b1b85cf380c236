package server_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant/internal/cli/sample"
	"github.com/decant-db/decant/internal/server"
	"github.com/decant-db/decant/internal/testing/pgtest"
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

func TestThePagesInABrowser(t *testing.T) {
	odd := new(fixture).start(t)
	locked := (&fixture{listening: server.Listening{Access: server.Access{Token: "secret"}}}).start(t)
	shop := &fixture{database: pgtest.URL(t), config: server.Config{Reports: sample.Reports()}}
	must(t, sample.LoadOrders(t.Context(), pgtest.ConnectTo(t, shop.database), 6000))
	shop.start(t)
	b := openTab(t)

	t.Run("a click downloads a workbook of the chosen rows", func(t *testing.T) {
		b.do(t, chromedp.Navigate(shop.url))
		b.follow(t, chromedp.Click(chromedp.CSS(`[href$="/orders"]`)))
		b.do(t, chromedp.SendKeys(chromedp.CSS(`[name=status]`), "paid"), chromedp.Click(chromedp.CSS(`[value=xlsx]`)))
		workbook, err := excelize.OpenReader(strings.NewReader(string(b.downloaded(t, "orders.xlsx"))))
		must(t, err)
		defer workbook.Close()
		rows, err := workbook.GetRows("Orders")
		must(t, err)
		var paid int
		must(t, shop.config.Database.Pool.QueryRow(t.Context(), "SELECT count(*) FROM orders WHERE status = 'paid'").Scan(&paid))
		if len(rows) != paid+1 || rows[paid][3] != "paid" {
			t.Errorf("the workbook has %d rows, and the table %d paid orders", len(rows), paid)
		}
		b.want(t, `location.pathname + $("[name=status]").value`, "/reports/orderspaid")
	})

	t.Run("the keyboard alone previews and downloads", func(t *testing.T) {
		b.do(t, chromedp.Navigate(odd.url+"/reports/echo"), chromedp.KeyEvent(kb.Tab))
		b.want(t, "[focused.textContent, focused.getBoundingClientRect().top >= 0]", "Skip to the content,true")
		b.do(t, chromedp.KeyEvent(kb.Enter))
		b.want(t, "location.hash", "#main")
		b.do(t, chromedp.KeyEvent(kb.Tab))
		b.want(t, "[focused.labels[0].textContent, getComputedStyle(focused).outlineStyle]", "Say,solid")
		b.follow(t, chromedp.KeyEvent("hello"+kb.Enter))
		b.want(t, `$("td").textContent`, "hello")

		b.do(t, chromedp.Focus(chromedp.CSS(`[name=say]`)), chromedp.KeyEvent(strings.Repeat(kb.Tab, 3)))
		b.want(t, "focused.textContent", "CSV")
		b.do(t, chromedp.KeyEvent(kb.Enter))
		if got := strings.Fields(string(b.downloaded(t, "echo.csv"))); len(got) != 2 || got[1] != "hello" {
			t.Errorf("the file holds %q", got)
		}
	})

	t.Run("an error is beside its field, which has the focus", func(t *testing.T) {
		b.do(t, chromedp.Navigate(shop.url+"/reports/top-customers"), chromedp.SetValue(chromedp.CSS(`[name=least_order]`), "a lot"))
		b.follow(t, chromedp.Click(chromedp.CSS(`[aria-label="Top customers"] [value=xlsx]`)))
		b.want(t, "[focused.name, focused.value, focused.ariaInvalid]", "least_order,a lot,true")
		b.want(t, "focused.ariaDescribedByElements[0].textContent", "Least order must be a number, such as 12.50.")
		b.want(t, `[document.querySelectorAll(".fault").length, $(".fault").offsetLeft - focused.offsetLeft,
			$(".fault").offsetTop - focused.offsetTop - focused.offsetHeight < 16]`, "1,0,true")
	})

	t.Run("a half-typed date does not pass for the default", func(t *testing.T) {
		b.do(t, chromedp.Navigate(shop.url+"/reports/orders"),
			chromedp.Focus(chromedp.CSS(`[name=since]`)), chromedp.KeyEvent(kb.Backspace),
			chromedp.Click(chromedp.CSS(`[value=preview]`)))
		b.want(t, "[focused.name, focused.validity.badInput, location.search]", "since,true,")
	})

	t.Run("a download that fails returns to the form", func(t *testing.T) {
		b.do(t, chromedp.Navigate(odd.url+"/reports/broken"))
		b.follow(t, chromedp.Click(chromedp.CSS(`[aria-label=broken] [value=csv]`)))
		b.want(t, `[$("h1").textContent, $("[role=alert]").textContent]`, "broken,The download failed. The server's log says why.")
	})

	t.Run("markup stays text", func(t *testing.T) {
		b.do(t, chromedp.Navigate(odd.url+"/reports/markup?_as=preview"))
		for _, place := range []string{`$("h1").textContent`, `$(".lead").textContent`, `$("input").value`, `$("th").textContent`, `$("td").textContent`} {
			b.want(t, place, markup)
		}
		b.want(t, `$("script, b")`, "null")
	})

	t.Run("the token is the password", func(t *testing.T) {
		b.do(t, chromedp.Navigate(strings.Replace(locked.url, "//", "//me:secret@", 1)))
		b.do(t, chromedp.Navigate(locked.url+"/reports/numbers"), chromedp.Click(chromedp.CSS(`[value=jsonl]`)))
		if got := string(b.downloaded(t, "numbers.jsonl")); !strings.HasPrefix(got, `{"n":1,`) {
			t.Errorf("the file holds %q", got)
		}
	})

	t.Run("every page fits a desktop and a phone", func(t *testing.T) {
		odd.closeGate()
		odd.beginGated("decant_queries_running 1")
		for device, size := range map[string][2]int64{"desktop": {1280, 800}, "phone": {375, 740}} {
			for page, url := range map[string]string{
				"index": shop.url, "report": shop.url + "/reports/orders?_as=preview", "fault": shop.url + "/reports/top-customers?how_many=ten",
				"missing": shop.url + "/reports/gone", "failure": odd.url + "/reports/broken?_as=preview", "status": odd.url + "/status",
			} {
				b.do(t, chromedp.EmulateViewport(size[0], size[1]), chromedp.Navigate(url))
				b.want(t, "document.documentElement.scrollWidth <= innerWidth", "true")
				b.want(t, `[...document.querySelectorAll("button, input, select")].every(e => e.offsetHeight >= 44)`, "true")
				b.want(t, `performance.getEntriesByType("resource").every(r => r.name.startsWith(origin) && r.responseStatus == 200)`, "true")
				b.screenshot(t, page+"-"+device)
			}
		}
	})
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
