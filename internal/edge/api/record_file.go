package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

// recordFiles adds the routes whose bodies are not JSON.
func (a *API) recordFiles(records *record.Records) {
	upload(a, route.UploadImport, sheet.MaxBytes, records.Upload)
	upload(a, route.AddPicture, edge.MaxBody, func(ctx context.Context, who org.Actor, id string, file io.Reader) (string, error) {
		data, err := io.ReadAll(io.LimitReader(file, record.MaxImage+1)) // enough for AddImage to refuse it
		if err != nil {
			return "", fmt.Errorf("receiving the picture: %w", err)
		}
		return records.AddImage(ctx, who, id, data)
	})

	download(a, route.GetDocumentPicture, []string{"image/*"}, func(w http.ResponseWriter, r *http.Request, in route.ByID) error {
		image, err := records.Image(r.Context(), edge.Actor(r.Context()), in.ID)
		if err != nil {
			return err
		}
		edge.ServeImage(w, image)
		return nil
	})

	download(a, route.ExportRecord, []string{"text/*"}, func(w http.ResponseWriter, r *http.Request, in route.RecordExport) error {
		descending, err := strconv.ParseBool(cmp.Or(in.Descending, "false"))
		if err != nil {
			return fault.Invalid("descending is true or false")
		}
		query := record.Query{Search: in.Search, Sort: in.Sort, Descending: descending}
		file, err := records.Export(r.Context(), edge.Actor(r.Context()), in.ID, policy.Environment(in.Environment), query)
		if err != nil {
			return err
		}
		edge.ServeExport(w, r, file)
		return nil
	})

	download(a, route.GetAgentExport, []string{"text/csv"}, func(w http.ResponseWriter, r *http.Request, in route.AgentExport) error {
		file, err := records.Exported(r.Context(), edge.Actor(r.Context()), in.ID)
		if err != nil {
			return err
		}
		edge.ServeExport(w, r, file)
		return nil
	})
}
