package kube

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
)

const (
	tokensFile      = "tokens.csv"
	signingKeyFile  = "service-accounts.key"
	certificateFile = "apiserver.crt" // kube-apiserver writes it, with its own CA inside
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: dev
contexts: [{name: dev, context: {cluster: dev, user: dev}}]
clusters: [{name: dev, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: dev, user: {token: %q}}]
`

func (s *Server) writeCredentials() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return err
	}
	s.token, s.Kubeconfig = rand.Text(), s.file("admin.kubeconfig")
	return errors.Join(
		os.WriteFile(s.file(signingKeyFile), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600),
		os.WriteFile(s.file(tokensFile), []byte(s.token+",admin,admin,system:masters\n"), 0o600),
		s.writeKubeconfig(s.Kubeconfig, s.token))
}

// KubeconfigFor writes a kubeconfig with the rights of a service account, and returns its path.
func (s *Server) KubeconfigFor(ctx context.Context, namespace, account string) (string, error) {
	token, err := s.Kubectl(ctx, "", "create", "token", account, "--namespace", namespace)
	if err != nil {
		return "", err
	}
	path := s.file(namespace + "." + account + ".kubeconfig")
	return path, s.writeKubeconfig(path, strings.TrimSpace(token))
}

func (s *Server) writeKubeconfig(path, token string) error {
	return os.WriteFile(path, fmt.Appendf(nil, kubeconfig, s.URL, s.file(certificateFile), token), 0o600)
}
