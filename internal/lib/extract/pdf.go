package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// The limits of reading one PDF.
const (
	maxPages  = 5000
	pdfTime   = 2 * time.Minute
	pdfMemory = 512 << 20
)

var (
	// compiled keeps PDFium's machine code, which takes seconds to make.
	compiled = wazero.NewCompilationCache()
	// pdfSlot holds a token for the one PDF that is being read.
	pdfSlot = make(chan struct{}, 1)
	// softHyphens holds what PDFium puts for a hyphen at the end of a line.
	softHyphens = strings.NewReplacer("\ufffe", "", "\x02", "")
)

// readPDF runs PDFium as WebAssembly, with no files, and with bounds on its time and memory.
func readPDF(ctx context.Context, data []byte) (Document, error) {
	select {
	case pdfSlot <- struct{}{}:
		defer func() { <-pdfSlot }()
	case <-ctx.Done():
		return Document{}, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, pdfTime)
	defer cancel()

	runtime := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCompilationCache(compiled).
		WithMemoryLimitPages(pdfMemory >> 16). // a page has 64 KiB
		WithCloseOnContextDone(true)
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, RuntimeConfig: runtime,
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return Document{}, fmt.Errorf("the reader of PDFs did not start: %w", err)
	}
	defer pool.Close()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("the reader of PDFs did not start: %w", err)
	}
	defer reader.Close()

	doc, err := readPages(reader, data)
	if ctx.Err() != nil {
		return Document{}, fmt.Errorf("it was not read within %s; split it into smaller files", pdfTime)
	}
	return doc, err
}

// readPages makes a section of each page that has text.
func readPages(reader pdfium.Pdfium, data []byte) (Document, error) {
	file, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) {
		return Document{}, errors.New("it has a password; save it without one")
	}
	if err != nil {
		return Document{}, errors.New("it is not a PDF, or is damaged")
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.Document})
	if err != nil {
		return Document{}, fmt.Errorf("its pages cannot be counted: %w", err)
	}
	if count.PageCount > maxPages {
		return Document{}, fmt.Errorf("it has more than %d pages; split it into smaller files", maxPages)
	}

	doc := Document{Format: "pdf"}
	size := 0
	for i := range count.PageCount {
		which := requests.Page{ByIndex: &requests.PageByIndex{Document: file.Document, Index: i}}
		page, err := reader.GetPageText(&requests.GetPageText{Page: which})
		if err != nil {
			return Document{}, fmt.Errorf("its page %d is damaged", i+1)
		}
		size += len(page.Text)
		if size > MaxText {
			return Document{}, errTooLong
		}
		if strings.TrimSpace(page.Text) != "" {
			doc.Sections = append(doc.Sections, Section{Page: i + 1, Text: softHyphens.Replace(page.Text)})
		}
	}
	if blank := count.PageCount - len(doc.Sections); blank > 0 {
		const note = "No text was found on %d of its %d pages. A scan needs text recognition (OCR) first."
		doc.Note = fmt.Sprintf(note, blank, count.PageCount)
	}
	return doc, nil
}
