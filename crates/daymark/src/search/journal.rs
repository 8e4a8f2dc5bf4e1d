//! The record of a survey, from which an interrupted one goes on.
//!
//! It is JSON Lines: a header, and then sightings, each batch of which counts once a mark follows it. A mark says that
//! a source is done, or holds all that is needed to go on inside one. Each line is `[CHECKSUM,CONTENT]`. Whatever
//! follows the last mark before a damaged line is cut off, and searched again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::clip::Checkpoint;
use crate::{Error, Result, Sighting, Source};

const FORMAT: u32 = 1;

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    earlier: HashMap<Key, Earlier>,
}

/// What earlier runs did of one source.
#[derive(Default)]
pub(super) struct Earlier {
    pub sightings: Vec<Sighting>,
    /// Where they stopped, unless they finished it.
    pub checkpoint: Option<Checkpoint>,
}

/// A source's name and length in bytes, so that a file which has changed is searched again.
type Key = (String, u64);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    DaymarkSurvey { format: u32, settings: u32 },
    Sighting(Sighting),
    Mark { source: Key, checkpoint: Option<Box<Checkpoint>> },
}

impl Journal {
    /// Opens or starts the journal of a survey whose settings have this checksum.
    pub fn open(path: &Path, settings: u32) -> Result<Self> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path).map_err(Error::io(path))?;
        file.try_lock().map_err(|_| Error::bad_file(path.display(), "another survey is writing to it"))?;
        let mut journal = Self { path: path.into(), file, earlier: HashMap::new() };
        let valid = journal.read(settings)?;
        journal.file.set_len(valid).and_then(|()| journal.file.seek(SeekFrom::End(0))).map_err(Error::io(path))?;
        if valid == 0 {
            journal.write(&Line::DaymarkSurvey { format: FORMAT, settings })?;
        }
        Ok(journal)
    }

    /// Takes what earlier runs did of `source`, if they began it.
    pub fn take(&mut self, source: &Source) -> Option<Earlier> {
        self.earlier.remove(&key(source)?)
    }

    pub fn add(&mut self, sighting: &Sighting) -> Result<()> {
        self.write(&Line::Sighting(sighting.clone()))
    }

    /// Notes that `source` has been searched up to `checkpoint`, or else to its end.
    pub fn mark(&mut self, source: &Source, checkpoint: Option<Checkpoint>) -> Result<()> {
        let source = key(source).unwrap_or_default();
        self.write(&Line::Mark { source, checkpoint: checkpoint.map(Box::new) })
    }

    /// Loads what earlier runs did, and gives the length of the part that counts.
    fn read(&mut self, expected: u32) -> Result<u64> {
        let refuse = |cause: &str| Err(Error::bad_file(self.path.display(), cause));
        let (mut lines, mut line, mut read, mut valid, mut batch) =
            (BufReader::new(&self.file), Vec::new(), 0, 0, Vec::new());
        while lines.read_until(b'\n', &mut line).map_err(Error::io(&self.path))? > 0 {
            read += line.len() as u64;
            match intact(&line) {
                Some(Line::DaymarkSurvey { format, .. }) if format > FORMAT => {
                    return refuse("written by a newer Daymark");
                }
                Some(Line::DaymarkSurvey { settings, .. }) if settings != expected => {
                    return refuse("that survey had other landmarks or options; repeat them, or name a new journal");
                }
                Some(Line::DaymarkSurvey { .. }) => valid = read,
                _ if valid == 0 => return refuse("not a survey's journal, so it is left as it is"),
                Some(Line::Sighting(sighting)) => batch.push(sighting),
                Some(Line::Mark { source, checkpoint }) => {
                    let earlier = self.earlier.entry(source).or_default();
                    earlier.sightings.append(&mut batch);
                    (earlier.checkpoint, valid) = (checkpoint.map(|boxed| *boxed), read);
                }
                None => break,
            }
            line.clear();
        }
        Ok(valid)
    }

    fn write(&mut self, line: &Line) -> Result<()> {
        let text = serde_json::to_string(line).map_err(|cause| Error::bad_file(self.path.display(), cause))?;
        let line = format!("[{},{text}]\n", crc32fast::hash(text.as_bytes()));
        self.file.write_all(line.as_bytes()).map_err(Error::io(&self.path))
    }
}

fn intact(line: &[u8]) -> Option<Line> {
    let (checksum, text) = str::from_utf8(line).ok()?.strip_prefix('[')?.strip_suffix("]\n")?.split_once(',')?;
    serde_json::from_str(text).ok().filter(|_| checksum.parse() == Ok(crc32fast::hash(text.as_bytes())))
}

/// Only a file can be gone on with.
fn key(source: &Source) -> Option<Key> {
    let metadata = source.path()?.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((source.to_string(), metadata.len()))
}
