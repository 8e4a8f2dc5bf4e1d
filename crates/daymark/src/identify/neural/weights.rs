//! The network's weights: where they are, how they get there, and how they are read.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs};

use daymark_vision::Dinov2;
use ureq::tls::{Certificate, TlsConfig};

use crate::catalog::sha256;
use crate::identify::cache::lock;
use crate::{Error, Result};

const MODEL: &str = "facebook/dinov2-small";
const REVISION: &str = "ed25f3a31f01632728cabb09d1542f84ab7b0056";
const FILE: &str = "model.safetensors";
const BYTES: u64 = 88_249_960;
const SHA256: &str = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1";

/// Names a folder of weights on this machine, whatever a catalog remembers.
const FOLDER_VARIABLE: &str = "DAYMARK_WEIGHTS";

/// How long connecting may take, and the whole download.
const CONNECTING_TIME: Duration = Duration::from_secs(60);
const DOWNLOAD_TIME: Duration = Duration::from_secs(3600);

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder that the user has named, here or in the catalog.
fn named_folder(remembered: &str) -> Option<PathBuf> {
    variable(FOLDER_VARIABLE).or_else(|| (!remembered.is_empty()).then(|| remembered.into()))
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

/// The network, which is read once in a process. `remembered` gives the catalog's folder, or nothing for the cache.
pub(super) fn network(remembered: impl FnOnce() -> Result<String>) -> Result<Arc<Dinov2>> {
    static NETWORK: Mutex<Option<Arc<Dinov2>>> = Mutex::new(None);

    let mut network = lock(&NETWORK);
    if let Some(network) = &*network {
        return Ok(Arc::clone(network));
    }
    let path = named_folder(&remembered()?).map_or_else(cache_folder, Ok)?.join(FILE);
    let parsed = parse(&read(&path)?).ok_or_else(|| Error::bad_file(path.display(), "a tensor is missing"))?;
    Ok(Arc::clone(network.insert(Arc::new(parsed))))
}

/// Makes sure that sound weights are in the folder that is named or else, by downloading them, in the cache.
pub(super) fn provide(remembered: &str, progress: impl FnMut(f64)) -> Result<()> {
    if let Some(folder) = named_folder(remembered) {
        return read(&folder.join(FILE)).map(drop);
    }
    let folder = cache_folder()?;
    if read(&folder.join(FILE)).is_ok() {
        return Ok(());
    }
    fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    let mut file =
        tempfile::Builder::new().make_in(&folder, |path| fs::File::create_new(path)).map_err(Error::io(&folder))?;
    file.write_all(&download(progress)?).map_err(Error::io(&folder))?;
    file.persist(folder.join(FILE)).map(drop).map_err(|failure| Error::io(&folder)(failure.error))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let fault = |what: String| {
        let remedy =
            format!("run `daymark learn --neural`, or name a folder that has them with --weights or {FOLDER_VARIABLE}");
        Error::bad_file(path.display(), format!("the weights of {MODEL} {what}; {remedy}"))
    };
    let mut bytes = Vec::with_capacity(BYTES as usize + 1);
    let read = fs::File::open(path).and_then(|file| file.take(BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|cause| fault(format!("cannot be read ({cause})")))?;
    if sha256(&bytes) == SHA256 { Ok(bytes) } else { Err(fault("are damaged, or are another model's".into())) }
}

fn download(mut progress: impl FnMut(f64)) -> Result<Vec<u8>> {
    let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{MODEL}/resolve/{REVISION}/{FILE}", endpoint.trim_end_matches('/'));
    let failed = |cause: &dyn std::fmt::Display| {
        Error::bad_file(
            &url,
            format!("cannot be downloaded ({cause}); or fetch it yourself, and name its folder with --weights"),
        )
    };
    let trusted = rustls_native_certs::load_native_certs().certs;
    let roots = trusted.iter().map(|der| Certificate::from_der(der).to_owned());
    #[allow(deprecated, reason = "ring is in the build already, and the checksum guards what is sent")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(roots.into()).unversioned_rustls_crypto_provider(provider).build();
    let config = ureq::config::Config::builder().tls_config(tls).timeout_connect(Some(CONNECTING_TIME));
    let agent = config.timeout_global(Some(DOWNLOAD_TIME)).build().new_agent();
    let mut body = agent.get(&url).call().map_err(|cause| failed(&cause))?.into_body().into_reader().take(BYTES + 1);
    let mut bytes = Vec::new();
    while (&mut body).take(1 << 20).read_to_end(&mut bytes).map_err(|cause| failed(&cause))? > 0 {
        progress(bytes.len() as f64 / BYTES as f64);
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
