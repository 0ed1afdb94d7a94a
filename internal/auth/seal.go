package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"fmt"
)

// sealVersion is the first byte of a sealed value.
const sealVersion = 1

// Seal encrypts the secret with this name, for any holder of the cluster's secret.
func (a *Authority) Seal(name, value string) []byte {
	return a.sealer().Seal([]byte{sealVersion}, nil, []byte(value), []byte(name))
}

// Unseal decrypts secrets by name.
func (a *Authority) Unseal(sealed map[string][]byte) (map[string]string, error) {
	secrets := make(map[string]string, len(sealed))
	for name, box := range sealed {
		if len(box) == 0 {
			return nil, fmt.Errorf("the secret %s is corrupt", name)
		}
		if box[0] != sealVersion {
			return nil, fmt.Errorf("the secret %s has format version %d, and this weft reads version %d", name, box[0], sealVersion)
		}
		value, err := a.sealer().Open(nil, nil, box[1:], []byte(name))
		if err != nil {
			return nil, fmt.Errorf("the secret %s was not encrypted with this cluster's secret: set it again", name)
		}
		secrets[name] = string(value)
	}
	return secrets, nil
}

func (a *Authority) sealer() cipher.AEAD {
	// Neither fails with a key of 32 bytes.
	block, _ := aes.NewCipher(a.derive("seal", ""))
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}
