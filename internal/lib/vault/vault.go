// Package vault encrypts the secrets that are stored in the database, with a key that is not.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// KeySize is the length of a key in bytes.
const KeySize = 32

// prefix names the format of a sealed secret: AES-256-GCM with a random nonce.
const prefix = "v1:"

// errWrongKey is returned for a secret that was sealed with another key, or was altered.
var errWrongKey = errors.New("it was encrypted with another key file")

// A Vault seals and opens secrets.
type Vault struct{ aead cipher.AEAD }

// New returns the vault with that key.
func New(key []byte) (*Vault, error) {
	if len(key) != KeySize {
		return nil, fmt.Errorf("the key has %d bytes, not %d", len(key), KeySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("making the cipher: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("making the cipher's mode: %w", err)
	}
	return &Vault{aead: aead}, nil
}

// Seal encrypts a secret. It opens only for the same purpose, so that it cannot be moved to another row.
func (v *Vault) Seal(secret, purpose string) string {
	sealed := v.aead.Seal(nil, nil, []byte(secret), []byte(purpose))
	return prefix + base64.RawStdEncoding.EncodeToString(sealed)
}

// Open decrypts what Seal returned.
func (v *Vault) Open(sealed, purpose string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimPrefix(sealed, prefix))
	if err != nil {
		return "", errWrongKey
	}
	secret, err := v.aead.Open(nil, nil, data, []byte(purpose))
	if err != nil {
		return "", errWrongKey
	}
	return string(secret), nil
}
