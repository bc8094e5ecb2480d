//go:build linux

package shell

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

const registryToken = "made-up-registry-token-2468"

// A registry serves the package "answer" to every kind of tool, below /public to
// anybody and below /private to those who sign in.
type registry struct {
	*httptest.Server
	requests, signedIn atomic.Int64
}

// serveRegistry speaks TLS if certificate names a file for it.
func (w *world) serveRegistry(certificate string) *registry {
	r := new(registry)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		part, path, _ := strings.Cut(request.URL.Path[1:], "/")
		_, password, _ := request.BasicAuth()
		if password == registryToken || strings.HasSuffix(request.Header.Get("Authorization"), registryToken) {
			r.signedIn.Add(1)
		} else if part != "public" {
			out.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			http.Error(out, "{}", http.StatusUnauthorized)
			return
		}
		content, ok := w.packageFiles(r.URL+"/"+part, part == "private")[path]
		if !ok {
			http.Error(out, "{}", http.StatusNotFound)
			return
		}
		if strings.HasPrefix(content, "{") {
			out.Header().Set("Content-Type", "application/json")
		}
		_, _ = io.WriteString(out, content)
	}))
	w.Cleanup(r.Close)
	if certificate == "" {
		r.Start()
		return r
	}
	r.StartTLS()
	w.write(certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})))
	return r
}

func (w *world) packageFiles(base string, private bool) map[string]string {
	const wheel, pom = "answer-1.0.0-py3-none-any.whl", "<project><modelVersion>4.0.0</modelVersion><groupId>acme</groupId>" +
		"<artifactId>answer</artifactId><version>1</version><packaging>pom</packaging></project>"
	crate := w.tarball("answer-1.0.0/Cargo.toml", "[package]\nname = 'answer'\nversion = '1.0.0'\n", "answer-1.0.0/src/lib.rs", "")
	files := map[string]string{
		"simple/answer/": `<html><a href="` + base + "/" + wheel + `">` + wheel + "</a></html>",
		wheel: w.zipFile("answer.py", "", "answer-1.0.0.dist-info/RECORD", "",
			"answer-1.0.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: answer\nVersion: 1.0.0\n",
			"answer-1.0.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),

		"acme.test/answer/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"acme.test/answer/@v/v1.0.0.mod":  "module acme.test/answer\n",
		"acme.test/answer/@v/v1.0.0.zip":  w.zipFile("acme.test/answer@v1.0.0/a.go", "package answer\n"),

		"config.json":                  fmt.Sprintf(`{"dl": "%s/crates", "auth-required": %t}`, base, private),
		"crates/answer/1.0.0/download": crate,
		"an/sw/answer": fmt.Sprintf(`{"name": "answer", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`,
			sha256.Sum256([]byte(crate))),

		"acme/answer/1/answer-1.pom":      pom,
		"acme/answer/1/answer-1.pom.sha1": fmt.Sprintf("%x", sha1.Sum([]byte(pom))),
	}
	for _, name := range []string{"answer", "@acme/answer"} {
		path := name + "/-/answer-1.0.0.tgz"
		files[path] = w.tarball("package/package.json", `{"name": "`+name+`", "version": "1.0.0"}`)
		files[name] = fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"},
			"versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0", "dist": {"tarball": %q, "shasum": "%x"}}}}`,
			name, base+"/"+path, sha1.Sum([]byte(files[path])))
	}
	return files
}

// tarball takes names and contents in turn, and so does zipFile.
func (w *world) tarball(files ...string) string {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	archive := tar.NewWriter(packed)
	for i := 0; i < len(files); i += 2 {
		must(w, archive.WriteHeader(&tar.Header{Name: files[i], Mode: 0o644, Size: int64(len(files[i+1]))}))
		_, err := io.WriteString(archive, files[i+1])
		must(w, err)
	}
	must(w, archive.Close())
	must(w, packed.Close())
	return data.String()
}

func (w *world) zipFile(files ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(files); i += 2 {
		file, err := archive.Create(files[i])
		must(w, err)
		_, err = io.WriteString(file, files[i+1])
		must(w, err)
	}
	must(w, archive.Close())
	return data.String()
}
