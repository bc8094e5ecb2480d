package web_test

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

var picturePath = flag.String("picture", "", "the file in which to save the README's picture")

// scripts/picture saves what this test sees.
func TestACardAndThenAnUndoAsTheReadmeShowsThem(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("config.yaml", "port: 8080\nreports: drafts\n", "drafts/january.md", "Sales rose.\n", "drafts/february.md", "Sales fell.\n")
	b.Model.Add(
		shell("mkdir reports && cat drafts/*.md > reports/q1.md && sed -i s/drafts/reports/ config.yaml"),
		shell("rm -r drafts"),
		modeltest.Say("The drafts are merged into `reports/q1.md`."),
	)
	b.do(chromedp.EmulateViewport(600, 680))
	b.prefer("light")

	b.say("Merge the drafts into one report, and tidy up.")
	b.sees("button", "Allow once")
	card := b.screenshot()
	b.Holds("drafts/january.md", "Sales rose.\n")

	b.click("button", "Allow once")
	b.click(".results a", "Undo")
	b.Holds("drafts/january.md", gone)
	b.click(".path summary", "config.yaml")
	b.sees(".path .added", "drafts")
	preview := b.screenshot()

	b.click("button", "Undo")
	b.sees(".undone", "Undid")
	b.Holds("drafts/january.md", "Sales rose.\n", "config.yaml", "port: 8080\nreports: drafts\n", "reports/q1.md", gone)

	if *picturePath != "" {
		var encoded bytes.Buffer
		servertest.Must(t, png.Encode(&encoded, sideBySide(card, preview)))
		servertest.Must(t, os.WriteFile(*picturePath, encoded.Bytes(), 0o644))
	}
}

func (b *browser) screenshot() image.Image {
	b.Helper()
	b.until(`document.querySelector("[data-follow]")?.scrollTo(0, 1e9), true`)
	encoded, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	servertest.Must(b.T, err)
	picture, err := png.Decode(bytes.NewReader(encoded))
	servertest.Must(b.T, err)
	return picture
}

// sideBySide puts two pictures of one size in a grey frame.
func sideBySide(left, right image.Image) image.Image {
	const frame = 8
	size := left.Bounds().Size()
	both := image.NewRGBA(image.Rect(0, 0, 2*size.X+3*frame, size.Y+2*frame))
	draw.Draw(both, both.Bounds(), image.NewUniform(color.Gray{Y: 0xd0}), image.Point{}, draw.Src)
	draw.Draw(both, left.Bounds().Add(image.Pt(frame, frame)), left, image.Point{}, draw.Src)
	draw.Draw(both, right.Bounds().Add(image.Pt(size.X+2*frame, frame)), right, image.Point{}, draw.Src)
	return both
}
