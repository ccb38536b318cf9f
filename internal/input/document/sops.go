package document

// EncryptedMessage is the fault for an encrypted document where kdag does not decrypt.
const EncryptedMessage = "SOPS has encrypted this file, and a kustomization or a chart cannot have one: give it with -f, or decrypt it first"

// IsEncrypted tells a document that SOPS wrote. Its values would be applied as cipher text. A SopsSecret is decrypted by its operator.
func IsEncrypted(fields map[string]any) bool {
	metadata, _ := fields["sops"].(map[string]any)
	return metadata["mac"] != nil && fields["kind"] != "SopsSecret"
}
