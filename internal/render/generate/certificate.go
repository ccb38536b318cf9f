package generate

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/object"
)

const pemStart = "-----BEGIN "

func parseCertificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text + "\n"))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParseCertificate(block.Bytes) // it is nil after an error
	return parsed
}

// madeByChart reports whether a certificate, which may be nil, has the form that Helm's functions give.
// Any other was put there by a person or a controller, and is not kdag's to replace.
func madeByChart(c *x509.Certificate) bool {
	return c != nil && len(c.Subject.Names) <= 1 && c.KeyUsage&^x509.KeyUsageCertSign == x509.KeyUsageKeyEncipherment|x509.KeyUsageDigitalSignature &&
		slices.Equal(c.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}) && c.SerialNumber.BitLen() > 96 &&
		c.SerialNumber.BitLen() <= 128
}

// isDue reports whether a generated certificate has less than a third of its lifetime left.
func isDue(c *x509.Certificate, now time.Time) bool {
	return madeByChart(c) && c.NotAfter.Sub(now) < c.NotAfter.Sub(c.NotBefore)/3
}

// Due reports whether any certificate among some stored results must be renewed.
func Due(results []object.Generated, now time.Time) bool {
	return slices.ContainsFunc(results, func(g object.Generated) bool {
		return g.Kept && classes[g.Function] == certificate && isDue(parseCertificate(g.Values[0]), now)
	})
}

// acceptsCertificate keeps a certificate unless it is due, or the chart now asks for other names, another key or another CA.
// The arguments are the name, then for all but a CA the addresses and the DNS names, then the days, and then any CA and key.
func (t *callLog) acceptsCertificate(c *call, earlier *candidate, args []string) bool {
	had := parseCertificate(earlier.values[0])
	switch {
	case !madeByChart(had):
		return true
	case isDue(had, t.now):
		c.expired = true
		return false
	case earlier.args == c.args && earlier.ranks[0] < rotated:
		return true
	case earlier.forced:
		return hasNames(had, c.function, args)
	case !hasNames(had, c.function, args):
		return false
	case strings.HasSuffix(c.function, "WithKey") && !isKeyOf(had, args[len(args)-1]):
		return false
	case strings.HasPrefix(c.function, "genSignedCert"):
		ca := parseCertificate(args[4])
		return ca != nil && ca.CheckSignature(had.SignatureAlgorithm, had.RawTBSCertificate, had.Signature) == nil
	}
	return true
}

func hasNames(c *x509.Certificate, function string, args []string) bool {
	if strings.HasPrefix(function, "genCA") {
		return c.Subject.CommonName == args[0]
	}
	var addresses []net.IP
	for text := range strings.FieldsSeq(strings.Trim(args[1], "[]")) {
		addresses = append(addresses, net.ParseIP(text))
	}
	return c.Subject.CommonName == args[0] && slices.EqualFunc(c.IPAddresses, addresses, net.IP.Equal) &&
		slices.Equal(slices.Sorted(slices.Values(c.DNSNames)), slices.Sorted(strings.FieldsSeq(strings.Trim(args[2], "[]"))))
}

func isKeyOf(c *x509.Certificate, key string) bool {
	_, err := tls.X509KeyPair(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw}), []byte(key+"\n"))
	return err == nil
}

// withGivenKey completes an earlier certificate whose key is not known with the key that the call was given, if that fits.
func withGivenKey(function string, values, args []string) []string {
	if !strings.HasSuffix(function, "WithKey") || values[1] != "" {
		return values
	}
	if c, key := parseCertificate(values[0]), args[len(args)-1]; !madeByChart(c) || isKeyOf(c, key) {
		return []string{values[0], trimPEM(key)}
	}
	return values
}
