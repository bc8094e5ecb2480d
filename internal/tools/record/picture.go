package record

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// imagePrefix starts the address of a document's own picture, in its Markdown.
const imagePrefix = "pictures/"

// shortImageID is the length of the ids that the first release gave. A longer one ends in its picture's digest.
const shortImageID = len("img_") + 16

func imageDigest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// check fails unless the picture is the one that was stored.
func (image Image) check() error {
	hasDigest := len(image.ID) > shortImageID
	if http.DetectContentType(image.Data) != image.MediaType || hasDigest && !strings.HasSuffix(image.ID, imageDigest(image.Data)) {
		return errDamaged("the picture " + image.ID)
	}
	return nil
}

// AddImage stores a picture for a document, and returns its address in the Markdown.
func (rs *Records) AddImage(ctx context.Context, who org.Actor, id string, data []byte) (string, error) {
	d, r, err := rs.deskOf(ctx, who, id)
	if err == nil {
		err = d.mayWrite(policy.Dev)
	}
	image := Image{store.NewID("img") + imageDigest(data), r.ID, http.DetectContentType(data), data}
	switch {
	case err != nil:
		return "", err
	case len(data) > MaxImage:
		return "", fault.TooLarge("a picture holds at most %d MiB", MaxImage>>20)
	case r.Kind != Document || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MediaType):
		return "", fault.Invalid("a document takes PNG, JPEG, GIF and WebP pictures")
	}
	return imagePrefix + image.ID, rs.db.Write(ctx, func(tx *store.Tx) error { return on(tx).insertImage(ctx, insertImageParams(image)) })
}

// Image returns a picture of any document that the person may see.
func (rs *Records) Image(ctx context.Context, who org.Actor, id string) (Image, error) {
	image, err := on(rs.db.Read).getImage(ctx, text.Storable(id))
	if err == nil || store.Missing(err) {
		_, _, err = rs.deskOf(ctx, who, image.RecordID)
	}
	if err != nil {
		return Image{}, err
	}
	return image, image.check()
}
