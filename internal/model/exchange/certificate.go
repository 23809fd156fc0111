package exchange

import (
	"crypto/x509"
	"errors"
)

// certificateAdvice tells the user what to do about a certificate that failed verification. The system
// argument is a value of runtime.GOOS.
func certificateAdvice(err error, system string) string {
	if errors.As(err, new(x509.HostnameError)) {
		return "the certificate is for another host: use a name that it lists in the base URL"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		if invalid.Reason == x509.Expired {
			return "the certificate has expired or is not yet valid: check this computer's clock, or have the certificate renewed"
		}
		return "the certificate is faulty: have the server's owner replace it"
	}
	// On macOS and Windows the system verifies certificates, and Go ignores SSL_CERT_FILE.
	const lead = "if the certificate is from your organisation's own authority, "
	switch system {
	case "darwin":
		return lead + "add the authority's certificate to the System keychain and set it to Always Trust"
	case "windows":
		return lead + "import the authority's certificate into Trusted Root Certification Authorities (certmgr.msc)"
	default:
		return lead + "trust it by setting SSL_CERT_FILE to the authority's PEM file, or by adding that file to the system's certificates"
	}
}
