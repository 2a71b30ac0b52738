//! Text files as people save them.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use unicode_normalization::UnicodeNormalization;

/// Decodes UTF-8 with or without a byte order mark, UTF-16 with one, or else Windows-1252.
///
/// Damaged UTF-8 stays UTF-8, with U+FFFD in place of the damage. Clean UTF-8 is not copied.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, body) = match bytes {
        [0xEF, 0xBB, 0xBF, body @ ..] => (UTF_8, body),
        [0xFF, 0xFE, body @ ..] => (UTF_16LE, body),
        [0xFE, 0xFF, body @ ..] => (UTF_16BE, body),
        _ => match str::from_utf8(bytes) {
            Ok(text) => return Cow::Borrowed(text),
            Err(_) if is_single_byte(bytes) => (WINDOWS_1252, bytes),
            Err(_) => (UTF_8, bytes),
        },
    };
    encoding.decode_without_bom_handling(body).0
}

/// A single-byte encoding almost never forms a UTF-8 sequence by chance, and damage is rare in UTF-8, so the majority
/// decides. A character cut off by the end of the file counts for neither.
fn is_single_byte(bytes: &[u8]) -> bool {
    let (mut sequences, mut strays) = (0, 0);
    let mut chunks = bytes.utf8_chunks().peekable();
    while let Some(chunk) = chunks.next() {
        sequences += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        let is_torn =
            chunks.peek().is_none() && str::from_utf8(chunk.invalid()).is_err_and(|error| error.error_len().is_none());
        strays += usize::from(!chunk.invalid().is_empty() && !is_torn);
    }
    strays > sequences
}

/// The text with `\n` for each carriage return that ends a line by itself, which `str::lines` and the JSON parser miss.
pub fn without_bare_returns(text: &str) -> Cow<'_, str> {
    if memchr::memchr_iter(b'\r', text.as_bytes()).all(|at| text.as_bytes().get(at + 1) == Some(&b'\n')) {
        return Cow::Borrowed(text);
    }
    // `\r\r\n` is one line end that was converted twice.
    let mended = |line: &str| match line.strip_suffix("\r\n") {
        Some(body) => body.trim_end_matches('\r').replace('\r', "\n") + "\r\n",
        None => line.replace('\r', "\n"),
    };
    Cow::Owned(text.split_inclusive('\n').map(mended).collect())
}

/// The text with `\n` for every kind of line end.
pub fn unix_lines(text: &str) -> String {
    without_bare_returns(text).replace("\r\n", "\n")
}

/// Words in one spelling, so that they compare and count alike: `\n` line ends and composed accents.
///
/// Not for paths, whose spellings name different files.
pub fn prose(text: &str) -> String {
    let text = unix_lines(text);
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// How a file was saved, so that it can be written back in the same way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Form {
    charset: Charset,
    /// Every line ends in a bare carriage return.
    has_bare_returns: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Charset {
    #[default]
    Utf8,
    MarkedUtf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

impl Form {
    /// The form and the text that give exactly these bytes, or `None` if the text is damaged.
    pub fn of(bytes: &[u8]) -> Option<(Self, String)> {
        use Charset::*;
        let text = decode(bytes);
        let has_bare_returns = text.contains('\r') && !text.contains('\n');
        let text = if has_bare_returns { text.replace('\r', "\n") } else { text.into_owned() };
        let forms = [Utf8, MarkedUtf8, Utf16Le, Utf16Be, Windows1252].map(|charset| Self { charset, has_bare_returns });
        let form = forms.into_iter().find(|form| form.encode(&text).as_deref() == Some(bytes))?;
        Some((form, text))
    }

    /// `None` when the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let text = if self.has_bare_returns { text.replace('\n', "\r") } else { text.to_owned() };
        let marked = format!("\u{feff}{text}");
        match self.charset {
            Charset::Utf8 => Some(text.into()),
            Charset::MarkedUtf8 => Some(marked.into()),
            Charset::Utf16Le => Some(encode_like(&[0xFF, 0xFE], &marked)),
            Charset::Utf16Be => Some(encode_like(&[0xFE, 0xFF], &marked)),
            Charset::Windows1252 => {
                let (bytes, _, is_lossy) = WINDOWS_1252.encode(&text);
                (!is_lossy).then(|| bytes.into())
            }
        }
    }
}

/// The bytes that add `text` to a file with this start: UTF-16 after its byte order mark, or else UTF-8.
pub fn encode_like(start: &[u8], text: &str) -> Vec<u8> {
    match start {
        [0xFF, 0xFE, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Form, decode, prose, without_bare_returns};

    #[test]
    fn every_line_end_and_accent_has_one_spelling() {
        assert_eq!(without_bare_returns("a\rb\r\nc\r\r\nd\r\re\n\r"), "a\nb\r\nc\r\nd\n\ne\n\n");
        assert_eq!(prose("cafe\u{301}\r\ncafé\rend"), "café\ncafé\nend");
    }

    #[test]
    fn a_form_is_kept_or_else_refused() {
        let (form, text) = Form::of(b"caf\xe9\rb\r").unwrap();
        assert_eq!(text, "café\nb\n");
        assert_eq!(form.encode("é\n").unwrap(), b"\xe9\r");
        assert_eq!(form.encode("語"), None);
        assert_eq!(Form::of(b"caf\xc3\xa9 \xff caf\xc3\xa9"), None);
    }

    #[test]
    fn byte_order_marks_name_the_encoding() {
        let units = || "\u{feff}café 🎉".encode_utf16();
        assert_eq!(decode("\u{feff}café 🎉".as_bytes()), "café 🎉");
        assert_eq!(decode(&units().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), "café 🎉");
        assert_eq!(decode(&units().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), "café 🎉");
    }

    #[test]
    fn single_bytes_are_windows_1252() {
        assert_eq!(decode(b"\x93caf\xe9\x94 costs 3 \x80"), "“café” costs 3 €");
    }

    #[test]
    fn damaged_utf8_stays_utf8() {
        assert_eq!(decode(b"caf\xc3\xa9 \xf0\x9f"), "café \u{fffd}");
        assert_eq!(decode(b"plain \xe2\x82"), "plain \u{fffd}");
        assert_eq!(decode(b"caf\xc3\xa9 \xe2\x82\nmore"), "café \u{fffd}\nmore");
    }
}
