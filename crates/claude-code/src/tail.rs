//! Follows a transcript as it grows. Nothing else tells a running hook what the host does meanwhile.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use followthrough_transcript::claude_code::replace_lone_surrogates;
use serde_json::Value;

pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
const LOOK_BACK_BYTES: u64 = 1 << 20;
/// A longer line is read in pieces, none of which is a record.
pub const MAX_LINE_BYTES: u64 = 32 << 20;

pub struct Tail {
    file: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
}

impl Tail {
    /// Starts a little before the end.
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a FIFO would block.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(LOOK_BACK_BYTES)))?;
        Ok(Self { file: BufReader::new(file), line: Vec::new() })
    }

    /// The records written since the last call.
    pub fn news(&mut self) -> impl Iterator<Item = Value> {
        std::iter::from_fn(|| {
            (&mut self.file).take(MAX_LINE_BYTES - self.line.len() as u64).read_until(b'\n', &mut self.line).ok()?;
            let is_whole = self.line.ends_with(b"\n") || self.line.len() as u64 == MAX_LINE_BYTES;
            let line = is_whole.then(|| std::mem::take(&mut self.line))?;
            Some(serde_json::from_str(&replace_lone_surrogates(&String::from_utf8_lossy(&line))).unwrap_or_default())
        })
    }
}
