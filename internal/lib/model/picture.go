package model

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"sync"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging brings the other formats
)

const (
	// maxSide is what Anthropic takes once a request has many pictures. No provider looks at much more.
	maxSide = 2000
	// maxPictureBytes keeps a window of pictures within a request, and each under every provider's limit.
	maxPictureBytes = 1 << 20
	// maxPixels bounds the memory for scaling. A phone's camera has about 50 million.
	maxPixels = 64_000_000
	// maxRemembered bounds the bytes of the scaled pictures that are kept.
	maxRemembered = 64 << 20
)

type picture struct {
	mediaType string
	data      []byte
}

// A scaler makes pictures fit. Every request of a conversation carries the same ones, so it remembers its work.
// The same picture always gives the same bytes, which a provider's cache depends on.
type scaler struct {
	mu    sync.Mutex // held while scaling too, so that one picture at a time takes memory
	done  map[[sha256.Size]byte]picture
	bytes int
}

var pictures scaler

var errDamaged = errors.New("it is damaged, or no PNG, JPEG, GIF or WebP")

// fit returns the picture as it is if it is small enough, and else as a smaller JPEG.
func (s *scaler) fit(data []byte) (picture, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format) {
		return picture{}, errDamaged
	}
	if size.Width*size.Height > maxPixels {
		return picture{}, fmt.Errorf("it has %d by %d pixels, which are too many", size.Width, size.Height)
	}
	isSmall := max(size.Width, size.Height) <= maxSide && len(data) <= maxPictureBytes
	takenByAll := format == "png" || format == "jpeg"
	if isSmall && takenByAll {
		return picture{"image/" + format, data}, nil
	}

	key := sha256.Sum256(data)
	s.mu.Lock()
	defer s.mu.Unlock()
	if p, ok := s.done[key]; ok {
		return p, nil
	}
	p, err := scale(data)
	if err != nil {
		return picture{}, err
	}
	s.remember(key, p)
	return p, nil
}

func (s *scaler) remember(key [sha256.Size]byte, p picture) {
	if s.done == nil || s.bytes+len(p.data) > maxRemembered {
		s.done, s.bytes = map[[sha256.Size]byte]picture{}, 0
	}
	s.done[key] = p
	s.bytes += len(p.data)
}

// scale makes a JPEG that is small enough. It turns a photo upright, since the EXIF orientation is lost, and puts
// white behind what is transparent.
func scale(data []byte) (picture, error) {
	whole, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return picture{}, errDamaged
	}
	for side := maxSide; ; side = side * 3 / 4 {
		small := imaging.Fit(whole, side, side, imaging.CatmullRom)
		paper := imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White)
		var encoded bytes.Buffer
		err := imaging.Encode(&encoded, imaging.Overlay(paper, small, image.Point{}, 1), imaging.JPEG, imaging.JPEGQuality(85))
		if err != nil {
			return picture{}, fmt.Errorf("it could not be made smaller: %w", err)
		}
		if encoded.Len() <= maxPictureBytes {
			return picture{"image/jpeg", encoded.Bytes()}, nil
		}
	}
}
