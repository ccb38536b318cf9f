package document

// EncryptedMessage is the fault for a document of which IsEncrypted is true.
const EncryptedMessage = "SOPS has encrypted this file: decrypt it first, as with sops --decrypt"

// IsEncrypted tells a document that SOPS wrote. Its values would be applied as cipher text.
func IsEncrypted(fields map[string]any) bool {
	metadata, _ := fields["sops"].(map[string]any)
	return metadata["mac"] != nil
}
