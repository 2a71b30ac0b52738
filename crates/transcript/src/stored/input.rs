//! A stream of lines, unpacked, turned from UTF-16 into UTF-8, and limited in size.

use std::io::{BufRead, BufReader, Cursor, Read, Take};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{MAX_BYTES, MAX_VALUES, StoredError};
use crate::text;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const BUFFER_BYTES: usize = 64 << 10;
/// How far into the input a NUL byte marks it as binary. A later one is left to spoil only its line.
const SNIFFED_BYTES: usize = 512;

pub struct Input<'a> {
    reader: Take<BufReader<Box<dyn Read + 'a>>>,
    line_number: usize,
}

impl<'a> Input<'a> {
    pub fn open(mut source: impl Read + 'a) -> Result<Self, StoredError> {
        let mut magic = Vec::new();
        source.by_ref().take(2).read_to_end(&mut magic)?;
        let is_gzip = magic == GZIP_MAGIC;
        let source = Cursor::new(magic).chain(source);
        let unpacked: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unpacked);
        let mut decoded: Box<dyn Read> = Box::new(decoded);

        let mut start = Vec::new();
        decoded.by_ref().take(SNIFFED_BYTES as u64).read_to_end(&mut start)?;
        if start.contains(&0) {
            return Err(StoredError::NotText);
        }
        let text: Box<dyn Read> = Box::new(Cursor::new(start).chain(decoded));
        Ok(Self { reader: BufReader::with_capacity(BUFFER_BYTES, text).take(MAX_BYTES + 1), line_number: 0 })
    }

    pub fn line_number(&self) -> usize {
        self.line_number
    }

    /// Appends the next line, with `\n` for whatever ended it, and returns whether there was one.
    pub fn append_line(&mut self, bytes: &mut Vec<u8>) -> Result<bool, StoredError> {
        let start = bytes.len();
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            bytes.extend_from_slice(&buffer[..length]);
            self.reader.consume(length);
            if end.is_some() || length == 0 {
                break;
            }
        }
        if let Some(last @ b'\r') = bytes[start..].last_mut() {
            *last = b'\n';
            if self.reader.fill_buf()?.starts_with(b"\n") {
                self.reader.consume(1);
            }
        }
        self.line_number += 1;
        self.check_size(&bytes[start..]).map(|()| bytes.len() > start)
    }

    /// The text of `bytes` and of all that follows them.
    pub fn finish(mut self, mut bytes: Vec<u8>) -> Result<String, StoredError> {
        self.reader.read_to_end(&mut bytes)?;
        self.check_size(&bytes)?;
        Ok(text::without_bare_returns(&text::decode(&bytes)).into_owned())
    }

    fn check_size(&self, json: &[u8]) -> Result<(), StoredError> {
        if self.reader.limit() == 0 {
            Err(StoredError::TooLarge)
        } else if has_too_many_values(json) {
            Err(StoredError::TooManyValues)
        } else {
            Ok(())
        }
    }
}

/// A parsed value takes up to 200 times the bytes that spell it, so a limit on bytes alone does not bound memory.
fn has_too_many_values(json: &[u8]) -> bool {
    if json.len() <= MAX_VALUES {
        return false;
    }
    let (mut count, mut rest) = (0, json);
    while let [first, after @ ..] = rest
        && count <= MAX_VALUES
    {
        count += usize::from(!first.is_ascii_whitespace() && !b",:]}".contains(first));
        rest = match first {
            b'"' => after_string(after),
            b'0'..=b'9' | b'a'..=b'z' => &after[after.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()..],
            _ => after,
        };
    }
    count > MAX_VALUES
}

fn after_string(mut inside: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', inside) {
        if inside[at] == b'"' {
            return &inside[at + 1..];
        }
        inside = inside.get(at + 2..).unwrap_or_default();
    }
    &[]
}
