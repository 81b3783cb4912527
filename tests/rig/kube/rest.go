package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// ErrNotFound is the API's answer about an object that is not there.
var ErrNotFound = errors.New("not found")

// Get decodes the JSON at a path of the API, such as /api/v1/pods, into reply unless that
// is nil. It costs far less than a run of kubectl.
func (s *Server) Get(ctx context.Context, path string, reply any) error {
	body, err := s.call(ctx, http.MethodGet, path, "")
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(body, reply)
}

func (s *Server) call(ctx context.Context, method, path, body string) ([]byte, error) {
	client, err := s.connect()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s %s: %w", method, path, ErrNotFound)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, err
}

// connect makes the client once the server has written its certificate, which is before Start returns.
func (s *Server) connect() (*http.Client, error) {
	if s.client != nil {
		return s.client, nil
	}
	// The key is written after the certificate, so with it the certificate is whole.
	if _, err := os.Stat(s.file("apiserver.key")); err != nil {
		return nil, err
	}
	certificates, err := os.ReadFile(s.file(certificateFile))
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificates)
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return s.client, nil
}
