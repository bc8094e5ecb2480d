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
	digestFits := !hasDigest || strings.HasSuffix(image.ID, imageDigest(image.Data))
	if !digestFits || http.DetectContentType(image.Data) != image.MediaType {
		return errDamaged("the picture " + image.ID)
	}
	return nil
}

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// AddImage stores a picture for a document, and returns its address in the Markdown.
func (rs *Records) AddImage(ctx context.Context, who org.Actor, id string, data []byte) (string, error) {
	_, r, err := rs.readerToChange(ctx, who, id, policy.Dev)
	if err != nil {
		return "", err
	}
	if len(data) > MaxImage {
		return "", fault.TooLarge("a picture holds at most %d MiB", MaxImage>>20)
	}
	mediaType := http.DetectContentType(data)
	if r.Kind != Document || !slices.Contains(imageTypes, mediaType) {
		return "", fault.Invalid("a document takes PNG, JPEG, GIF and WebP pictures")
	}

	image := Image{ID: store.NewID("img") + imageDigest(data), RecordID: r.ID, MediaType: mediaType, Data: data}
	err = rs.db.Write(ctx, func(tx *store.Tx) error { return on(tx).insertImage(ctx, insertImageParams(image)) })
	if err != nil {
		return "", fmt.Errorf("saving the picture: %w", err)
	}
	return imagePrefix + image.ID, nil
}

// Image returns a picture of any document that the person may see.
func (rs *Records) Image(ctx context.Context, who org.Actor, id string) (Image, error) {
	image, err := on(rs.db.Read).getImage(ctx, text.Storable(id))
	if err != nil && !store.Missing(err) {
		return Image{}, fmt.Errorf("reading the picture: %w", err)
	}
	// A picture that does not exist has no record, and gets the answer of one that the person may not see.
	if _, _, err := rs.readerOf(ctx, who, image.RecordID); err != nil {
		return Image{}, err
	}
	if err := image.check(); err != nil {
		return Image{}, err
	}
	return image, nil
}
