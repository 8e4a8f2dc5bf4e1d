//! HTTPS, without which phones give a page neither their camera nor their position.

use std::path::PathBuf;
use std::sync::Arc;

use daymark::{Error, Result};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

/// Where a server's certificate comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Tls {
    /// It speaks plain HTTP.
    Off,
    /// It makes one at each start, which browsers ask their user to accept.
    SelfSigned,
    /// It reads PEM files.
    Files {
        /// The certificate, followed by its chain.
        certificate: PathBuf,
        /// The private key.
        key: PathBuf,
    },
}

impl Tls {
    /// `names` are those that a self-signed certificate is for.
    pub(crate) fn acceptor(&self, mut names: Vec<String>) -> Result<Option<TlsAcceptor>> {
        let unusable =
            |cause: &dyn std::error::Error| Error::Invalid(format!("the certificate cannot be used: {cause}"));
        let (chain, key) = match self {
            Self::Off => return Ok(None),
            Self::SelfSigned => {
                names.push("localhost".into());
                let made = rcgen::generate_simple_self_signed(names).map_err(|cause| unusable(&cause))?;
                (vec![made.cert.der().clone()], PrivateKeyDer::from(made.signing_key))
            }
            Self::Files { certificate, key } => {
                let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
                let chain = chain.map_err(|cause| Error::bad_file(certificate.display(), cause))?;
                (chain, PrivateKeyDer::from_pem_file(key).map_err(|cause| Error::bad_file(key.display(), cause))?)
            }
        };
        #[allow(deprecated, reason = "rustls prefers aws-lc for its post-quantum key exchange; ring builds far faster")]
        let config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|cause| unusable(&cause))?;
        Ok(Some(Arc::new(config).into()))
    }
}
