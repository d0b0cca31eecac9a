//! What each `sslmode` asks of the server's certificate, as libpq has it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::error::Context;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disable,
    #[default]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "disable" | "false" | "0" => Self::Disable,
            "allow" | "prefer" => Self::Prefer,
            "require" | "no-verify" | "true" | "1" => Self::Require,
            "verify-ca" => Self::VerifyCa,
            "verify-full" => Self::VerifyFull,
            _ => return None,
        })
    }
}

#[derive(Clone, Default)]
pub struct TlsSettings {
    pub mode: Mode,
    pub root: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub binds_channel: bool,
}

impl TlsSettings {
    /// Reads the certificates, so it blocks.
    pub fn client_config(&self) -> Result<ClientConfig> {
        // Prisma's `sslcert`, which comes with no key, is the root.
        let root = self.root.as_ref().or(self.certificate.as_ref().filter(|_| self.key.is_none()));
        let trusted = match root {
            Some(path) => Some(certificates(path)?),
            None if self.mode >= Mode::VerifyCa => Some(rustls_native_certs::load_native_certs().certs),
            None => None,
        };
        #[expect(deprecated, reason = "the other provider needs CMake to build")]
        let provider = ring::default_provider();
        let verifier = Verifier {
            checks_signatures: trusted.is_some() || self.binds_channel,
            trusted,
            checks_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
        let builder =
            builder.context("Cannot set up TLS")?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let (Some(certificate), Some(key)) = (&self.certificate, &self.key) else {
            return Ok(builder.with_no_client_auth());
        };
        let key = PrivateKeyDer::from_pem_file(key).context(format_args!("Cannot read {}", key.display()))?;
        builder.with_client_auth_cert(certificates(certificate)?, key).context("Cannot use sslcert and sslkey")
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .context(format_args!("Cannot read {}", path.display()))
}

#[derive(Debug)]
struct Verifier {
    /// `None` where the mode only asks for encryption.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    /// Where any certificate will do, its signature proves nothing, and rustls could not read a version 1 one.
    checks_signatures: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A self-signed certificate is commonly given as its own root, which a chain cannot express.
        if !trusted.contains(certificate) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.checks_signatures {
            true => verify_tls12_signature(message, certificate, signature, &self.algorithms),
            false => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.checks_signatures {
            true => verify_tls13_signature(message, certificate, signature, &self.algorithms),
            false => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
