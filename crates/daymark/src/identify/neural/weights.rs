//! The network's weights: where they are, how they get there, and how they are read.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs};

use daymark_vision::Dinov2;
use ureq::tls::{Certificate, TlsConfig};

use crate::catalog::sha256;
use crate::exchange::write_whole;
use crate::identify::cache::lock;
use crate::{Error, Result};

const MODEL: &str = "facebook/dinov2-small";
const REVISION: &str = "ed25f3a31f01632728cabb09d1542f84ab7b0056";
const FILE: &str = "model.safetensors";
const SHA256: &str = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1";

/// Names a folder of weights on this machine, whatever a catalog remembers.
const FOLDER_VARIABLE: &str = "DAYMARK_WEIGHTS";

/// How long connecting may take, and the whole download.
const CONNECTING_TIME: Duration = Duration::from_secs(60);
const DOWNLOAD_TIME: Duration = Duration::from_secs(3600);

/// Where the weights of `facebook/dinov2-small` are. A folder in the variable `DAYMARK_WEIGHTS` overrides either.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Weights {
    /// In Hugging Face's cache, where [`Weights::provide`] puts them.
    #[default]
    Cached,
    /// In this folder, as `model.safetensors`.
    Folder(PathBuf),
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder in Hugging Face's cache, which its own libraries share.
fn cache_folder() -> Result<PathBuf> {
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = variable("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
    let hub = variable("HF_HUB_CACHE").or_else(|| Some(home?.join("hub")));
    let hub =
        hub.ok_or_else(|| Error::Invalid("there is no home folder to keep the weights in; set HF_HOME".into()))?;
    Ok(hub.join(format!("models--{}", MODEL.replace('/', "--"))).join("snapshots").join(REVISION))
}

impl Weights {
    /// The size of their file, in bytes.
    pub const BYTES: u64 = 88_249_960;

    /// The weights in `folder`, or else those in the cache.
    pub fn in_folder(folder: Option<&Path>) -> Result<Self> {
        folder
            .map_or(Ok(Self::Cached), |folder| std::path::absolute(folder).map(Self::Folder).map_err(Error::io(folder)))
    }

    /// Checks the weights. Where the cache lacks sound ones, it downloads them and tells `progress` the bytes so far.
    ///
    /// Nothing else in Daymark downloads, and nothing is ever downloaded into a folder that the user named.
    pub fn provide(&self, progress: impl FnMut(u64)) -> Result<()> {
        let folder = self.folder()?;
        let checked = read(&folder.join(FILE)).map(drop);
        if checked.is_ok() || self.named_folder().is_some() {
            return checked;
        }
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let bytes = download(progress)?;
        write_whole(&folder.join(FILE), |file| file.write_all(&bytes).map_err(Error::io(&folder)))
    }

    /// The network. All sound weights are the same, so a process reads them once, when it first needs them.
    pub fn network(&self) -> Result<&'static Dinov2> {
        static NETWORK: OnceLock<Dinov2> = OnceLock::new();
        static READING: Mutex<()> = Mutex::new(());

        let _alone = lock(&READING);
        if let Some(network) = NETWORK.get() {
            return Ok(network);
        }
        let network = parse(&read(&self.folder()?.join(FILE))?).expect("the file of this checksum has every tensor");
        Ok(NETWORK.get_or_init(|| network))
    }

    fn named_folder(&self) -> Option<PathBuf> {
        variable(FOLDER_VARIABLE).or_else(|| match self {
            Self::Cached => None,
            Self::Folder(folder) => Some(folder.clone()),
        })
    }

    fn folder(&self) -> Result<PathBuf> {
        self.named_folder().map_or_else(cache_folder, Ok)
    }
}

/// The fault is the machine's and not the photo's, so a server keeps it to its log.
fn fault(file: impl Display, cause: String) -> Error {
    Error::Io { file: file.to_string(), cause: io::Error::other(cause) }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let unusable = |what: String| {
        let remedy =
            format!("run `daymark learn --neural`, or name a folder that has them with --weights or {FOLDER_VARIABLE}");
        fault(path.display(), format!("the weights of {MODEL} {what}; {remedy}"))
    };
    let mut bytes = Vec::with_capacity(Weights::BYTES as usize + 1);
    let read = fs::File::open(path).and_then(|file| file.take(Weights::BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|cause| unusable(format!("cannot be read ({cause})")))?;
    if sha256(&bytes) == SHA256 { Ok(bytes) } else { Err(unusable("are damaged, or are another model's".into())) }
}

fn download(mut progress: impl FnMut(u64)) -> Result<Vec<u8>> {
    let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{MODEL}/resolve/{REVISION}/{FILE}", endpoint.trim_end_matches('/'));
    let failed = |cause: &dyn Display| {
        fault(&url, format!("cannot be downloaded ({cause}); or fetch it yourself, and name its folder with --weights"))
    };
    let trusted = rustls_native_certs::load_native_certs().certs;
    let roots = trusted.iter().map(|der| Certificate::from_der(der).to_owned());
    #[allow(deprecated, reason = "ring is in the build already, and the checksum guards what is sent")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(roots.into()).unversioned_rustls_crypto_provider(provider).build();
    let config = ureq::config::Config::builder().tls_config(tls).timeout_connect(Some(CONNECTING_TIME));
    let agent = config.timeout_global(Some(DOWNLOAD_TIME)).build().new_agent();
    let mut body =
        agent.get(&url).call().map_err(|cause| failed(&cause))?.into_body().into_reader().take(Weights::BYTES + 1);
    let mut bytes = Vec::new();
    while (&mut body).take(1 << 20).read_to_end(&mut bytes).map_err(|cause| failed(&cause))? > 0 {
        progress(bytes.len() as u64);
    }
    if sha256(&bytes) == SHA256 { Ok(bytes) } else { Err(failed(&"what arrived has the wrong checksum")) }
}

/// Reads a safetensors file: the length of a JSON header, the header, and the tensors that it points to.
fn parse(bytes: &[u8]) -> Option<Dinov2> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
    let header: serde_json::Value = serde_json::from_slice(header).ok()?;
    Dinov2::new(&|name, count| {
        let start = header[name]["data_offsets"][0].as_u64()? as usize;
        Some(bytemuck::pod_collect_to_vec(data.get(start..start + count * size_of::<f32>())?))
    })
}
