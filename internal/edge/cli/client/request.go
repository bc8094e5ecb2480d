package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"remit/internal/edge/wire/route"
)

// A request is a route's input in HTTP's terms.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
}

// newRequest reads the input's fields by the same tags as the server does. See route.Route.
func newRequest[In, Out any](r route.Route[In, Out], in In) (*request, error) {
	req := &request{method: r.Method(), path: r.Path(), query: url.Values{}, header: http.Header{}}
	value := reflect.ValueOf(in)
	for _, field := range reflect.VisibleFields(value.Type()) {
		if err := req.add(field, value.FieldByIndex(field.Index)); err != nil {
			return nil, fmt.Errorf("encoding the request: %w", err)
		}
	}
	return req, nil
}

// add puts one field in its place. Outside the path, a parameter with its zero value is left out.
func (r *request) add(field reflect.StructField, value reflect.Value) error {
	inPath, inQuery, inHeader := field.Tag.Get("path"), field.Tag.Get("query"), field.Tag.Get("header")
	switch {
	case field.Name == "Body":
		return r.setJSON(value)
	case field.Name == "RawBody":
		r.body = value.Bytes()
	case inPath != "":
		r.path = strings.Replace(r.path, "{"+inPath+"}", url.PathEscape(parameter(value)), 1)
	case inQuery != "" && !value.IsZero():
		r.query.Set(inQuery, parameter(value))
	case inHeader != "" && !value.IsZero():
		r.header.Set(inHeader, parameter(value))
	}
	return nil
}

func (r *request) setJSON(body reflect.Value) error {
	if body.Kind() == reflect.Pointer && body.IsNil() {
		return nil
	}
	data, err := json.Marshal(body.Interface())
	if err != nil {
		return err
	}
	r.body = data
	return nil
}

func parameter(value reflect.Value) string {
	if t, ok := value.Interface().(time.Time); ok {
		return t.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value.Interface())
}

// target returns the path and the query.
func (r *request) target() string {
	if len(r.query) == 0 {
		return r.path
	}
	return r.path + "?" + r.query.Encode()
}
